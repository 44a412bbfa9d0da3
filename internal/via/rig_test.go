package via

import (
	"bufio"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

// installed is a cache folder that has this build already, once some test has needed it.
var installed string

func TestMain(m *testing.M) {
	job.Main()
	Main()
	os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
	var err error
	if installed, err = os.MkdirTemp("", "via"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(installed)
	m.Run()
}

// A rig is a plan's folder whose hosts are shells on this machine. The script "login" stands
// in for ssh. Jobs tell the test something by writing a line to $UP.
type rig struct {
	proctest.Site
	plan  *plan.Plan
	hosts *Hosts
	lines *bufio.Scanner
	logs  int

	mu    sync.Mutex
	reach map[string]result.Reach // by member
}

// newRig takes the login script's middle, and the plan's keys besides the usual ones.
func newRig(t *testing.T, login, keys string) *rig {
	t.Helper()
	r := &rig{Site: proctest.New(t), reach: map[string]result.Reach{}}
	r.check(syscall.Mkfifo(r.Path("up"), 0o600))
	up, err := os.OpenFile(r.Path("up"), os.O_RDWR, 0)
	r.check(err)
	t.Cleanup(func() { up.Close() })
	_ = up.SetReadDeadline(time.Now().Add(proctest.Patience)) // macOS has none for FIFOs
	r.lines = bufio.NewScanner(up)
	r.Write("login", "export UP=$PWD/up HOME=$PWD XDG_CACHE_HOME="+installed+"; unset SLURM_JOB_ID\n"+login+"\nexec sh\n")
	if !strings.Contains(keys, "members:") {
		keys += "\nmembers: [a]"
	}
	r.plan, err = plan.Parse(r.Path("p.yaml"), []byte("committees: {combinations: 1}\ncommand: x\nvia: [sh, login]\n"+keys))
	r.check(err)
	return r
}

func (r *rig) check(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

func (r *rig) open() (*Hosts, error) {
	return Open(Config{
		Plan: r.plan, StateDir: r.Path("state"), Log: slog.New(slog.DiscardHandler), Fail: func(err error) { r.T.Error(err) },
		Tell: func(members []string, reach result.Reach) {
			r.mu.Lock()
			defer r.mu.Unlock()
			for _, m := range members {
				r.reach[m] = reach
			}
		},
	})
}

func (r *rig) connect() *rig {
	r.T.Helper()
	var err error
	r.hosts, err = r.open()
	r.check(err)
	r.T.Cleanup(r.hosts.Close)
	r.hosts.Serve(r.T.Context(), r.plan, r.plan.Graph.Members())
	return r
}

func (r *rig) await(member string, state func(result.Reach) bool) (reach result.Reach) {
	r.T.Helper()
	if !proctest.Eventually(proctest.Patience, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		reach = r.reach[member]
		return state(reach)
	}) {
		r.T.Fatalf("%s stays %+v", member, reach)
	}
	return reach
}

func reached(r result.Reach) bool     { return !r.Lost }
func unreachable(r result.Reach) bool { return r.Reason != "" }
func givenUp(r result.Reach) bool     { return r.GivenUp }

func (r *rig) spec(host, script string) job.Spec {
	r.T.Helper()
	r.await(host, reached)
	r.logs++
	return job.Spec{Host: host, Command: job.Command{"sh", "-c", script}, StopWithin: r.plan.StopWithin, Log: filepath.Join(r.Path("state"), strconv.Itoa(r.logs))}
}

func (r *rig) run(host, script string) job.Outcome {
	r.T.Helper()
	return r.hosts.Start(r.spec(host, script)).Wait()
}

func (r *rig) hearPID() int {
	r.T.Helper()
	if !r.lines.Scan() {
		r.T.Fatal("no word from the job: ", r.lines.Err())
	}
	pid, err := strconv.Atoi(r.lines.Text())
	r.check(err)
	return pid
}
