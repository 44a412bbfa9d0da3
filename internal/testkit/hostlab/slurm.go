package hostlab

import (
	"strconv"
	"strings"
)

// Without this, Slurm's programs would look for their configuration in the DNS.
const slurmConf = "SLURM_CONF=/run/lab/slurm.conf"

const slurmConfig = `ClusterName=lab
SlurmctldHost=login
SlurmUser=root
StateSaveLocation=/run/slurmctld
SlurmdSpoolDir=/run/slurmd
SlurmctldLogFile=/run/lab/slurmctld.log
SlurmdLogFile=/run/lab/slurmd-%n.log
MailProg=/bin/true
# The hosts have no cgroups, and fewer processors than they claim.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
KillWait=10
PartitionName=all Nodes=ALL Default=YES State=UP
`

func (l *Lab) startSlurm() error {
	err := l.configure(map[string]string{
		"slurm.conf":  slurmConfig + "NodeName=" + strings.Join(l.Names(), ",") + " CPUs=4\n",
		"cgroup.conf": "CgroupPlugin=cgroup/v1\n", // or slurmd fails to find out which
	})
	if err != nil {
		return err
	}
	const munge = `mkdir /run/munge
		munged --force --key-file /run/lab/munge.key --log-file /run/munge/log --seed-file /run/munge/seed
		`
	if err := l.Login.daemon("mungekey --create --keyfile /run/lab/munge.key\n" + munge + "mkdir /run/slurmctld; slurmctld"); err != nil {
		return err
	}
	for _, h := range l.Hosts {
		if err := h.daemon(munge + "slurmd"); err != nil {
			return err
		}
	}
	return l.Login.daemon(`until [ "$(sinfo --noheader --format '%t %D')" = "idle $1" ]; do sleep 0.1; done`, strconv.Itoa(len(l.Hosts)))
}
