package plan

import (
	"slices"
	"strings"
	"testing"
)

func TestVia(t *testing.T) {
	sh := func(text string) Command { return Command{"sh", "-c", text} }
	for text, want := range map[string]Command{
		"ssh": {ViaSSH}, "SSH": {ViaSSH}, "ｓｓｈ": {ViaSSH}, "[srun]": {ViaSrun}, "|\n  ssh\n": {ViaSSH},
		"sh": sh("sh"), "./ssh": sh("./ssh"), "./on-host -v": sh("./on-host -v"), "[on-host, -v]": {"on-host", "-v"},
		`ssh -p 2222 "$CONVENE_HOST" sh`: sh(`ssh -p 2222 "$CONVENE_HOST" sh`),
	} {
		p := mustParse(t, work+pair+"via: "+text)
		same(t, text, p.Via, want)
		same(t, "warnings", p.Warnings, nil)
	}
	if p := mustParse(t, work+"members: n[1-300]\ncommittees: {combinations: 1}\nvia: ssh"); p.MaxProcesses < 300 {
		t.Errorf("300 hosts share %d processes", p.MaxProcesses)
	}
}

func TestSSHAndSrunAreGivenOnlyHosts(t *testing.T) {
	for host, takers := range map[string]string{
		"n1": "ssh srun", "gpu_1.example": "ssh srun", "10.0.0.1": "ssh srun",
		"me@n1": "ssh", "me@corp.example@n1": "ssh", "2001:db8::1": "ssh", "me@fe80::1%eth0": "ssh",
		"-oProxyCommand=x": "", "-x@n1": "", "me@-x": "", "a b": "", "a;b": "", "$(x)": "", "fe80::1%$(x)": "", "n1:22": "", "a/b": "", "0": "",
	} {
		for _, via := range []string{ViaSSH, ViaSrun} {
			_, err := Parse("plan.yaml", []byte(work+"committees: {list: [[a, '"+host+"']]}\nvia: "+via))
			if (err == nil) != strings.Contains(takers, via) || err != nil && !strings.Contains(err.Error(), "under hosts") {
				t.Errorf("%s %s: %v", via, host, err)
			}
		}
	}
	p := mustParse(t, work+"members: [0, 1, b, 'in none']\ncommittees: {list: [[0, 1, b]]}\nvia: ssh\nhosts: {me@h: [0-1]}")
	same(t, "hosts", p.ViaHosts(), []string{"b", "me@h"})
	if warning := p.Warnings[1]; !strings.Contains(warning, "no host is given") || strings.Contains(warning, "agent") {
		t.Error(warning)
	}
	mustParse(t, work+"committees: {list: [['any name']]}\nvia: ./on-host")
}

func TestFilesAreCleanAndNeedVia(t *testing.T) {
	const files = "files: [./job.sh, data/, a/../job.sh]\n"
	same(t, "files", mustParse(t, work+pair+files+"via: ssh").Files, []string{"job.sh", "data"})
	same(t, "one", mustParse(t, work+pair+"files: my data\nvia: ssh").Files, []string{"my data"})
	same(t, "without via", mustParse(t, work+pair+files).Files, nil)
}

func TestMaxLog(t *testing.T) {
	for text, want := range map[string]int64{"64MiB": 64 << 20, "10 MB": 10e6, "500k": 500e3, "1.5gib": 3 << 29, "4096": 4096, "0": 0, "0 MB": 0} {
		same(t, text, mustParse(t, work+pair+"max_log: "+text).MaxLog, want)
	}
}

func TestAnAttributeNamedHostKeepsItsVariable(t *testing.T) {
	p := mustParse(t, work+"committees: {list: [[a], {members: a, attributes: {Host: mine}}]}\nhosts: {h: a}")
	other := func(v string) bool { return !strings.Contains(v, "HOST=") }
	same(t, "without", slices.DeleteFunc(p.Environment(0, 0), other), []string{"CONVENE_HOST=h"})
	same(t, "with", slices.DeleteFunc(p.Environment(1, 0), other), []string{"CONVENE_HOST=mine"})
}

func TestResultsFromThisMachineDoNotCountForTheHosts(t *testing.T) {
	here, ssh, other := mustParse(t, work+pair), mustParse(t, work+pair+"via: ssh"), mustParse(t, work+pair+"via: ./on\nfiles: x\nmax_log: 0")
	if here.CommandDigest() == ssh.CommandDigest() || ssh.CommandDigest() != other.CommandDigest() {
		t.Error("the digest must tell whether there is a via, and not which")
	}
	same(t, "what agents compare", here.Describe().Diff(other.Describe()), nil)
	same(t, "leftovers", here.Describe().Diff(mustParse(t, work+pair+"leftovers: keep").Describe()), []Difference{{"leftovers", "stop", "keep"}})
}
