// Package hostlab makes a small cluster out of Linux namespaces, for tests and
// benchmarks: a login node, and hosts with a real sshd and, if asked, Slurm.
//
// It needs root, util-linux, iproute2 and OpenSSH. It writes only in the folder that
// it is given, and its processes end with the one that made it.
package hostlab

import (
	"fmt"
	"os"
	"path/filepath"
)

// Config says what a lab is like.
type Config struct {
	Dir     string // an empty folder
	Program string // the path of what the login node knows as "convene"
	Hosts   int    // besides the login node; they are node01, node02…

	SharedHome   bool     // otherwise each host has a home of its own
	Unprivileged bool     // the user is not root
	Slurm        bool     // needs slurmctld, slurmd, slurm-client and munge
	Env          []string // for the user's commands and logins, as NAME=value
}

// Lab is a login node and its hosts, on one switch.
type Lab struct {
	*Switch
	Login *Host
	Hosts []*Host

	config Config
	all    []*Host // those made so far
}

// New returns a lab whose hosts are ready for logins and jobs.
func New(config Config) (*Lab, error) {
	l := &Lab{config: config}
	if err := os.MkdirAll(l.etc("bin"), 0o755); err != nil {
		return nil, err
	}
	var err error
	if l.Switch, err = NewSwitch(l.etc("")); err != nil {
		return nil, err
	}
	steps := []func() error{l.addUsers, l.addHosts, l.startSSH}
	if config.Slurm {
		steps = append(steps, l.startSlurm)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			l.Close()
			return nil, err
		}
	}
	return l, nil
}

// Close returns when every process in the lab has ended.
func (l *Lab) Close() {
	for _, h := range l.all {
		h.Close()
	}
	l.Switch.Close()
}

// Names returns those of the hosts.
func (l *Lab) Names() (names []string) {
	for _, h := range l.Hosts {
		names = append(names, h.Name)
	}
	return names
}

// Install puts a script first on the user's PATH, on every host.
func (l *Lab) Install(name, script string) error {
	return os.WriteFile(l.etc("bin/"+name), []byte(script), 0o755)
}

// etc returns the path of a file that every host has in /run/lab.
func (l *Lab) etc(name string) string { return filepath.Join(l.config.Dir, "etc", name) }

func (l *Lab) configure(files map[string]string) error {
	for name, text := range files {
		if err := os.WriteFile(l.etc(name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// user returns who logs in and runs commands.
func (l *Lab) user() string {
	if l.config.Unprivileged {
		return "operator"
	}
	return "root"
}

// addUsers replaces the machine's own, so that nothing finds the way to their homes.
func (l *Lab) addUsers() error {
	return l.configure(map[string]string{
		"passwd": "root:*:0:0::" + Home + ":/bin/bash\noperator:*:1000:1000::" + Home + ":/bin/bash\n" +
			"sshd:*:100:65534::/run/sshd:/bin/false\nnobody:*:65534:65534::/:/bin/false\n",
		"group":  "root:*:0:\noperator:*:1000:\nnogroup:*:65534:\n",
		"shadow": "",
	})
}

func (l *Lab) addHosts() (err error) {
	if l.Login, err = l.addHost("login", "10.75.0.254"); err != nil {
		return err
	}
	for i := 1; i <= l.config.Hosts; i++ {
		h, err := l.addHost(fmt.Sprintf("node%02d", i), fmt.Sprint("10.75.0.", i))
		if err != nil {
			return err
		}
		l.Hosts = append(l.Hosts, h)
	}
	return l.Login.Shell(`install -d -o $1 -g $1 $2`, l.user(), Work)
}
