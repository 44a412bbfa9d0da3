package via

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

func TestAJobRunsOnItsHostBehindAChattyLogin(t *testing.T) {
	r := newRig(t, `export ON=$CONVENE_HOST; echo Welcome; echo motd >&2; head -c 40000 /dev/zero; printf 'no newline'; (yes noise | head -5000) &`, "members: [a, b]").connect()
	const hostile = "$(touch x) `touch x` ' \" \n\xff;"
	spec := r.spec("b", `printf '%s|%s|%s' "$ON" "$PWD" "$NAME" >out; seq 300000; echo n=2.5 >"$CONVENE_RESULT"; exit 3`)
	spec.Env = []string{"NAME=" + hostile}
	o := r.hosts.Start(spec).Wait()
	if o.String() != "exit status 3" || o.Numbers["n"] != 2.5 || !strings.HasSuffix(o.Tail, "\n300000") || o.Warnings != nil {
		t.Errorf("got %#v", o)
	}
	if got, want := r.Read("out"), "b|"+r.Dir+"|"+hostile; got != want {
		t.Errorf("the job saw %q, want %q", got, want)
	}
	var want strings.Builder
	for i := range 300000 {
		fmt.Fprintln(&want, i+1)
	}
	if log := r.Read("state/1"); log != want.String() {
		t.Errorf("the log has %d bytes, want %d", len(log), want.Len())
	}
}

func TestOutputArrivesWhileTheJobRunsAndItsProbeRunsBesideIt(t *testing.T) {
	r := newRig(t, "export ON=$CONVENE_HOST", "").connect()
	j := r.hosts.Start(r.spec("a", `printf 'half a line'; touch "up-on-$ON"; exec sleep 600`))
	r.Await("state/1", "half a line")
	r.check(j.Ready(t.Context(), job.Command{"sh", "-c", `test -e "up-on-$ON"`}))
	j.Stop("enough")
	if o := j.Wait(); o.String() != "stopped: enough" || r.Read("state/1") != "half a lineconvene: stopped: enough\n" {
		t.Errorf("got %v, and the log %q", o, r.Read("state/1"))
	}
}

func TestTheProgramIsSentOnceAndADamagedCopyIsNeverRun(t *testing.T) {
	r := newRig(t, "unset XDG_CACHE_HOME", "members: [a, b]")
	cached := func() (string, os.FileInfo) {
		r.connect().run("a", "true")
		r.run("b", "true")
		r.hosts.Close()
		files, _ := filepath.Glob(r.Path(".cache/convene/*"))
		if len(files) != 1 {
			t.Fatalf("the cache holds %q", files)
		}
		info, err := os.Stat(files[0])
		r.check(err)
		return files[0], info
	}
	path, first := cached()
	if folder, _ := os.Stat(filepath.Dir(path)); folder.Mode().Perm() != 0o700 {
		t.Errorf("the cache has mode %v", folder.Mode())
	}
	old := r.Path(".cache/convene/" + programPrefix + "old")
	r.check(os.WriteFile(old, nil, 0o700))
	r.check(os.Chtimes(old, time.Time{}, time.Now().Add(-keptFor-time.Hour)))
	if _, second := cached(); !os.SameFile(first, second) {
		t.Error("it was sent again")
	}
	r.check(os.Remove(path))
	r.check(os.WriteFile(path, []byte("#!/bin/sh\ntouch ran\n"), 0o700))
	if _, third := cached(); third.Size() != first.Size() {
		t.Errorf("the copy has %d bytes, want %d", third.Size(), first.Size())
	}
	if _, err := os.Stat(r.Path("ran")); err == nil {
		t.Error("the damaged copy ran")
	}
}

func TestFilesGoToEachHostAndJobsRunInTheCopy(t *testing.T) {
	r := newRig(t, "", "members: [a, b]\nfiles: [run.sh, data]")
	if _, err := r.open(); err == nil || !strings.Contains(err.Error(), `files: "run.sh": no such file`) {
		t.Errorf("with a file missing: %v", err)
	}
	r.check(os.WriteFile(r.Path("run.sh"), []byte("#!/bin/sh\nls; cat 'data/deep/a b' data/link; touch mine\n"), 0o700))
	r.check(os.MkdirAll(r.Path("data/deep"), 0o700))
	r.Write("data/deep/a b", "one ")
	r.Write("outside", "two")
	r.check(os.Symlink("../outside", r.Path("data/link")))
	r.connect()
	for _, host := range []string{"a", "b"} {
		if o := r.run(host, "./run.sh"); o.Tail != "data\nrun.sh\none two" {
			t.Errorf("on %s: %v: %q", host, o, o.Tail)
		}
	}
	r.check(os.Symlink(".", r.Path("data/loop")))
	if _, err := r.open(); err == nil {
		t.Error("a loop of links was read to its end")
	}
}

func TestWithoutThePlansFolderJobsRunAtHome(t *testing.T) {
	r := newRig(t, `mkdir "$PWD.home"; export HOME="$PWD.home"; mv "$PWD" "$PWD.gone"`, "").connect()
	spec := r.spec("a", "echo $PWD")
	spec.Log = ""
	if o := r.hosts.Start(spec).Wait(); o.Tail != r.Dir+".home" {
		t.Errorf("%v: %q", o, o.Tail)
	}
}

func TestWhatWillNotMendItselfIsNamedAndGivenUpAtOnce(t *testing.T) {
	for want, login := range map[string]string{
		"it is SunOS sun4v, and this convene is built for": `mkdir bin; printf '#!/bin/sh\necho SunOS sun4v' >bin/uname; chmod +x bin/uname; PATH=$PWD/bin:$PATH`,
		"cannot store convene in /dev/null/convene or":     "export XDG_CACHE_HOME=/dev/null TMPDIR=/dev/null",
		"its key is unknown or has changed":                "echo 'Host key verification failed.' >&2; exit 255",
		"cannot type a password":                           "echo 'me@a: Permission denied (password).' >&2; exit 255",
	} {
		r := newRig(t, login, "cluster: {absent_after: 1h}").connect()
		if reach := r.await("a", givenUp); !strings.Contains(reach.Reason, want) {
			t.Errorf("got %q, want %q", reach.Reason, want)
		}
	}
}

func TestAnUnreachableHostIsTriedAgainGivenUpAndTakenBack(t *testing.T) {
	r := newRig(t, `[ $CONVENE_HOST = b ] || [ -e mended ] || { echo 'No route to host' >&2; exit 255; }`, "members: [a, b]\ncluster: {absent_after: 1s}").connect()
	began := time.Now()
	if reach := r.await("a", givenUp); reach.Reason != "No route to host" {
		t.Errorf("got %+v", reach)
	}
	if o := r.hosts.Start(job.Spec{Host: "a"}).Wait(); o.Stopped != job.HostLost {
		t.Errorf("got %#v", o)
	}
	if o := r.run("b", "true"); !o.Succeeded() {
		t.Errorf("the other host: %v", o)
	}
	r.Write("mended", "")
	if o := r.run("a", "true"); !o.Succeeded() {
		t.Errorf("once it is back: %v", o)
	}
	if r.hosts.Confirm("a", time.Now()) != nil || r.hosts.Confirm("a", began) == nil {
		t.Error("Confirm does not tell since when the host has been there")
	}
}

func TestALoginThatNeverEndsIsNoHang(t *testing.T) {
	defer func(before time.Duration) { patience = before }(patience)
	patience = time.Second
	r := newRig(t, `trap '' TERM; echo 'Choose a shell:' >&2; exec sleep 600`, "").connect()
	if reach := r.await("a", unreachable); !strings.HasPrefix(reach.Reason, "no answer for 1s") {
		t.Errorf("got %+v", reach)
	}
	r.hosts.Close()
}

func TestConnectionsOpenAFewAtATime(t *testing.T) {
	r := newRig(t, `echo $$ >"$UP"; while [ ! -e go ]; do sleep 0.05; done; exit 1`, "members: n[1-30]").connect()
	for range atOnce {
		r.hearPID()
	}
	if held := len(r.hosts.dials); held != cap(r.hosts.dials) || held >= 10 {
		t.Errorf("%d are being opened", held)
	}
	r.Write("go", "")
	for i := range 30 {
		r.await("n"+strconv.Itoa(i+1), unreachable)
	}
}

// The link is two cats, which the test can freeze or kill.
const throughCats = `[ -e once ] && exit 1; touch once
sh -c 'echo $$ >"$UP"; exec cat' | sh | sh -c 'echo $$ >"$UP"; exec cat'; exit`

func TestAJobDiesWithItsLeaseAndOnlyThenHasItsOutcome(t *testing.T) {
	for name, sig := range map[string]syscall.Signal{"a silent link": syscall.SIGSTOP, "a broken one": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, throughCats, "stop_within: 1s\ncluster: {lease: 3s}").connect()
			link := []int{r.hearPID(), r.hearPID()}
			spec := r.spec("a", `trap '' TERM HUP; echo working; echo $$ >"$UP"; exec sleep 600`)
			j := r.hosts.Start(spec)
			pid := r.hearPID()
			r.Await("state/1", "working")
			before := time.Now()
			r.check(r.hosts.Confirm("a", before))
			for _, cat := range link {
				r.check(syscall.Kill(cat, sig))
				t.Cleanup(func() { _ = syscall.Kill(cat, syscall.SIGCONT) })
			}
			o := j.Wait()
			if o.Stopped != job.HostLost || !strings.HasPrefix(o.Tail, "working") || time.Since(before) < job.HoldOver(3*time.Second, time.Second) {
				t.Errorf("after %v: %#v", time.Since(before), o)
			}
			if syscall.Kill(pid, 0) == nil {
				t.Error("the job is still there")
			}
			r.await("a", unreachable)
		})
	}
}

func TestEitherProcessOnTheHostEndsTheJobsOfTheOther(t *testing.T) {
	r := newRig(t, `echo $$ >"$UP"`, "stop_within: 2s\ncluster: {lease: 2s}").connect()
	relay := r.hearPID()
	start := func() (j *job.Job, supervisor, child int) {
		spec := r.spec("a", `echo $PPID >"$UP"; sleep 600 & echo $! >"$UP"; wait`)
		spec.Cleanup = job.Command{"sh", "-c", `echo cleaned; echo 0 >"$UP"`}
		return r.hosts.Start(spec), r.hearPID(), r.hearPID()
	}
	j, supervisor, _ := start()
	r.check(syscall.Kill(supervisor, syscall.SIGKILL))
	r.hearPID()
	if o := j.Wait(); o.Stopped != job.SupervisorLost || !strings.Contains(r.Read("state/1"), "cleaned\n") {
		t.Errorf("got %#v, and the log %q", o, r.Read("state/1"))
	}
	j, _, child := start()
	r.check(syscall.Kill(relay, syscall.SIGKILL))
	if o := j.Wait(); o.Stopped != job.HostLost || syscall.Kill(child, 0) == nil {
		t.Errorf("got %#v", o)
	}
}

func TestAHostThatIsToldToStopSaysHowItsJobsEnded(t *testing.T) {
	r := newRig(t, `export SLURM_JOB_ID=1; echo $$ >"$UP"`, "cluster: {lease: 1h}").connect()
	relay := r.hearPID()
	j := r.hosts.Start(r.spec("a", `echo $$ >"$UP"; exec sleep 600`))
	r.hearPID()
	r.check(syscall.Kill(relay, syscall.SIGTERM))
	select {
	case <-j.Done():
	case <-time.After(proctest.Patience):
		t.Fatal("the job waits for its lease")
	}
	if o := j.Wait(); o.String() != "stopped: Slurm ended the step" {
		t.Errorf("got %#v", o)
	}
}
