//go:build ci && linux

package viatest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/testkit/hostlab"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

// All hosts fill the one cache at once, and no line of the login script's has an end.
func TestCIAPlainUserWithASharedHomeAndAChattyLogin(t *testing.T) {
	t.Parallel()
	l := newHoldingLab(t, hostlab.Config{Unprivileged: true})
	l.Write("calm", "")
	l.home(l.Login).Write(".bashrc", `printf 'Welcome!\nYou have mail'; printf 'Quota exceeded' >&2`)
	l.Must(l.Login.Shell("chown -R operator $1", hostlab.Home))
	if out := l.do("sh", "-c", "ssh node01 true 2>&1"); !strings.Contains(out, "mail") || !strings.Contains(out, "Quota") {
		t.Fatalf("a login says only %q", out)
	}

	l.runOverSSH().Ends(0, proctest.Counts{Succeeded: 6})
	for _, c := range l.report("plan.yaml").Committees {
		if len(c.Attempts) != 1 || len(c.Attempts[0].Jobs) != 2 {
			t.Fatalf("%s has the attempts %+v", c.Name, c.Attempts)
		}
		for _, j := range c.Attempts[0].Jobs {
			if want := "operator on " + j.Member; strings.TrimSpace(j.Output) != want {
				t.Errorf("%s wrote %q, want %q", j.Member, j.Output, want)
			}
		}
	}
	l.wantNoProcessLeft()
	if cached, _ := filepath.Glob(l.home(l.Login).Path(".cache/convene/*")); len(cached) != 1 {
		t.Errorf("the cache holds %q, want one program", cached)
	}
	if mode := l.do("stat", "--format=%a", hostlab.Home+"/.cache/convene"); mode != "700\n" {
		t.Errorf("the cache has the mode %s", mode)
	}
}

func TestCIAHostThatCannotBeUsedIsNamedWithTheReason(t *testing.T) {
	t.Parallel()
	// This stands for a terminal at which nobody answers.
	l := newLab(t, hostlab.Config{Hosts: 5, Env: []string{"SSH_ASKPASS=ask", "SSH_ASKPASS_REQUIRE=force"}})
	l.Must(l.Install("ask", "#!/bin/sh\necho \"$1\" >> ~/questions\nexec sleep 1000\n"))
	l.Must(l.Hosts[2].Shell("mkdir $1/.cache; mount -t tmpfs -o noexec tmpfs $1/.cache", hostlab.Home))
	l.do("ssh-keygen", "-R", "node04", "-f", hostlab.KnownHosts)
	l.Must(l.Hosts[4].RestartSSHD("-o", "PubkeyAuthentication=no", "-o", "PasswordAuthentication=yes"))
	reasons := map[string]string{"node03": "noexec", "node04": "Host key verification failed", "node05": "Permission denied"}

	// None of these mends by itself, so none may be waited for.
	l.Write("plan.yaml", "members: node[01-05]\ncommittees: {combinations: 2}\ncommand: hostname\ncluster: {absent_after: 1h}")
	run := l.convene("run", "plan.yaml", "--via", "ssh")
	run.Exits(1)
	r := l.report("plan.yaml")
	wantOnlyUnreachable(t, r, "node03", "node04", "node05")
	for host, reason := range reasons {
		if problem := problemOf(r, host); !strings.Contains(problem, reason) || !strings.Contains(run.Output(), problem) {
			t.Errorf("the report says %q of %s; want %q there and in the summary:\n%s", problem, host, reason, run.Output())
		}
	}
	if questions := l.home(l.Login).Read("questions"); questions != "" {
		t.Errorf("ssh has asked:\n%s", questions)
	}
	l.wantNoProcessLeft()
}
