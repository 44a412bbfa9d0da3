package hostlab

import "strings"

// KnownHosts is the login node's file of host keys, with a line for each host.
const KnownHosts = "/run/lab/known_hosts"

// The client is left to ask for passwords and about unknown keys, as it does by default.
const sshConfig = `IdentityFile /run/lab/identity
UserKnownHostsFile ` + KnownHosts + `
GlobalKnownHostsFile none
UpdateHostKeys no
# The default takes a tenth of a second, and here all hosts share the processors.
KexAlgorithms curve25519-sha256
`

const sshdConfig = `HostKey /run/lab/host_key
AuthorizedKeysFile /run/lab/identity.pub
PasswordAuthentication no
KbdInteractiveAuthentication no
StrictModes no
PidFile /run/sshd.pid
`

func (l *Lab) startSSH() error {
	err := l.configure(map[string]string{
		"ssh_config":  sshConfig,
		"sshd_config": sshdConfig + "SetEnv " + strings.Join(append([]string{searchPath}, l.config.Env...), " ") + "\n",
	})
	if err != nil {
		return err
	}
	err = l.Login.Shell(`cd /run/lab
		for key in identity host_key; do ssh-keygen -q -t ed25519 -N '' -f $key; done
		chown $1 identity
		for name in $2; do echo $name $(cat host_key.pub); done > $3
		mount --bind ssh_config /etc/ssh/ssh_config`, l.user(), strings.Join(l.Names(), " "), KnownHosts)
	if err != nil {
		return err
	}
	for _, h := range l.Hosts {
		if err := h.RestartSSHD(); err != nil {
			return err
		}
	}
	return nil
}

// RestartSSHD replaces the host's listener, if it has one, and returns when the new one
// listens. Sessions go on. The flags are for sshd.
func (h *Host) RestartSSHD(flags ...string) error {
	return h.daemon(`if [ -e /run/sshd.pid ]; then
			while kill -KILL $(cat /run/sshd.pid); do sleep 0.01; done
			rm /run/sshd.pid
		fi
		mkdir -p /run/sshd
		/usr/sbin/sshd -f /run/lab/sshd_config -E /run/lab/sshd-$(hostname).log "$@"
		until [ -s /run/sshd.pid ]; do sleep 0.01; done`, flags...)
}
