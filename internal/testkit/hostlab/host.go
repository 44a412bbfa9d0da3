package hostlab

import (
	"path/filepath"
	"slices"
)

// Folders, as a host sees them.
const (
	Home = "/run/home"
	Work = Home + "/work" // only in the login node's home
)

// searchPath lacks convene, which is not installed for a login.
const searchPath = "PATH=/run/lab/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Host is one machine, with its own network, name, processes, /run and /tmp.
type Host struct {
	*Space
	Name string
	Home string // as seen from outside the lab

	lab *Lab
}

func (l *Lab) addHost(name, address string) (*Host, error) {
	space, err := newSealedSpace()
	if err != nil {
		return nil, err
	}
	h := &Host{Space: space, Name: name, Home: filepath.Join(l.config.Dir, name), lab: l}
	if l.config.SharedHome {
		h.Home = filepath.Join(l.config.Dir, "home")
	}
	l.all = append(l.all, h)
	if err := l.Plug(space, name, address); err != nil {
		return nil, err
	}
	// A new /sys has no cgroups, which would outlast the lab. /tmp comes last, since it may hold the rest.
	return h, h.Shell(`for file in passwd group shadow; do mount --bind "$1/$file" /etc/$file; done
		install -d -o $4 -g $4 "$2"
		mount -t tmpfs -o mode=755 tmpfs /run
		mkdir /run/lab /run/bin $5
		touch /run/bin/convene
		mount --bind "$1" /run/lab
		mount --bind "$2" $5
		mount --bind -o ro "$3" /run/bin/convene
		mount -t sysfs sysfs /sys
		mount -t tmpfs tmpfs /tmp`, l.etc(""), h.Home, l.config.Program, l.user(), Home)
}

// Command returns the command line with which the user runs argv in Work on the login
// node. Like a command at a terminal it leads a process group. Signal it as a [Process].
func (l *Lab) Command(argv ...string) []string {
	// The shell stays in between, since nsenter would freeze with its child. It says nothing itself.
	const lead = `exec 3>&2 2>/dev/null; (exec setsid "$@" 2>&3 3>&-); exit $?`
	return l.Login.Enter(slices.Concat(
		[]string{"sh", "-c", lead, "sh", "setpriv", "--reuid", l.user(), "--regid", l.user(), "--clear-groups"},
		[]string{"env", "--ignore-environment", "--chdir", Work, searchPath + ":/run/bin", "HOME=" + Home, "USER=" + l.user(), slurmConf},
		l.config.Env, argv)...)
}

// Run runs a [Lab.Command] to its end, and returns its standard output.
func (l *Lab) Run(argv ...string) (string, error) { return output(l.Command(argv...)) }

// WorkDir returns Work as seen from outside the lab.
func (l *Lab) WorkDir() string { return filepath.Join(l.Login.Home, filepath.Base(Work)) }

// daemon runs a script that leaves a server behind, in an environment that has nothing of ours.
func (h *Host) daemon(script string, args ...string) error {
	_, err := output(h.Enter(append([]string{"env", "--ignore-environment", searchPath, slurmConf, "timeout", "--foreground", "2m", "sh", "-ec", script, "sh"}, args...)...))
	return err
}
