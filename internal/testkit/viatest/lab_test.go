//go:build ci && linux

package viatest

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/testkit/hostlab"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

// convene is the program under test.
var convene string

var keep = flag.Bool("keep", false, "keep the files of a test that passes, too")

func TestMain(m *testing.M) { proctest.Main(m, &convene) }

// lab is a cluster, and as a site the user's folder on its login node.
type lab struct {
	*hostlab.Lab
	proctest.Site
	slurm bool
}

func newLab(t *testing.T, config hostlab.Config) lab {
	t.Helper()
	files := proctest.New(t)
	t.Cleanup(func() {
		if t.Failed() || *keep {
			t.Log("see", files.Keep())
		}
	})
	config.Dir, config.Program = files.Dir, cmp.Or(config.Program, convene)
	hosts, err := hostlab.New(config)
	files.Must(err)
	t.Cleanup(hosts.Close)
	return lab{hosts, proctest.Site{T: t, Dir: hosts.WorkDir()}, config.Slurm}
}

// home returns the user's on a host.
func (l lab) home(h *hostlab.Host) proctest.Site { return proctest.Site{T: l.T, Dir: h.Home} }

// do runs a command that must succeed, and returns its output.
func (l lab) do(argv ...string) string {
	l.T.Helper()
	out, err := l.Run(argv...)
	l.Must(err)
	return out
}

// convene starts a command on the login node.
func (l lab) convene(command string, args ...string) *proctest.Process {
	l.T.Helper()
	return l.Start(command, l.Command(append([]string{"convene", command}, args...)...)...)
}

// report returns a plan's results, which must be complete, but may be bad.
func (l lab) report(args ...string) (r report.Report) {
	l.T.Helper()
	p := l.convene("report", append(args, "--json")...)
	status := p.Wait()
	if err := json.Unmarshal([]byte(p.Output()), &r); err != nil || len(r.Lacking) > 0 {
		l.T.Fatalf("the report exits %d (%v), lacking %v\n%s", status, err, r.Lacking, p.Log())
	}
	return r
}

// await ends the test unless a condition comes true.
func (l lab) await(what string, condition func() bool) {
	l.T.Helper()
	if !proctest.Eventually(proctest.Patience, condition) {
		l.T.Fatalf("waited in vain for %s\n%s%s", what, l.Read("run.err"), l.Read("batch.out"))
	}
}

// guests returns the processes of all hosts and the login node, other than their servers.
func (l lab) guests() (all []hostlab.Process) {
	for _, h := range append(slices.Clip(l.Hosts), l.Login) {
		all = append(all, h.Guests()...)
	}
	return all
}

func (l lab) wantNoProcessLeft() {
	l.T.Helper()
	if !proctest.Eventually(proctest.Patience, func() bool { return len(l.guests()) == 0 }) {
		l.T.Fatalf("these are left: %v", l.guests())
	}
}

// coordinator returns the process of "convene run" on the login node, once it is there.
func (l lab) coordinator() (p hostlab.Process) {
	l.T.Helper()
	l.await("convene to start", func() bool {
		found := l.Login.Find(hostlab.Named("convene"))
		if len(found) > 0 {
			p = found[0]
		}
		return len(found) > 0
	})
	return p
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
