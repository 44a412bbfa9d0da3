//go:build ci && linux

package viatest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/testkit/hostlab"
	"github.com/convene-go/convene/internal/testkit/jobtest"
	"github.com/convene-go/convene/internal/topology"
)

// A way runs the iperf3 example on all of a lab's hosts. It returns a function that
// waits for an exit status, and returns what the user was shown and the report.
type way func(lab) (finish func(status int) (shown string, _ report.Report))

func overSSH(l lab) func(int) (string, report.Report) {
	run := l.convene("run", "iperf3.yaml", "--members", "node[01-06]", "--via", "ssh")
	return func(status int) (string, report.Report) {
		run.Exits(status)
		return run.Output(), l.report("iperf3.yaml")
	}
}

func inBatch(l lab) func(int) (string, report.Report) {
	b := l.sbatch("iperf3.sbatch")
	return func(status int) (string, report.Report) {
		b.exits(status)
		states, _ := filepath.Glob(l.Path(".convene/*" + b.id))
		if len(states) != 1 {
			l.T.Fatalf("job %s has the state folders %v\n%s", b.id, states, l.Read("batch.out"))
		}
		return l.Read("batch.out"), l.report("iperf3.yaml", "--state", ".convene/"+filepath.Base(states[0]))
	}
}

// eachWay runs a test in labs that have the example, and these slow links. Over ssh the
// hosts share no folder. Other tests wait meanwhile, since their load would spoil the figures.
func eachWay(t *testing.T, slowHosts []string, test func(*testing.T, lab, way)) {
	for name, start := range map[string]way{"ssh": overSSH, "sbatch": inBatch} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			slurm := name == "sbatch"
			l := newLab(t, hostlab.Config{Hosts: 6, Slurm: slurm, SharedHome: slurm, Env: []string{"TEST_SECONDS=1"}})
			for _, h := range l.Hosts {
				l.Must(l.Shape(h.Space, h.Name, jobtest.LinkRate(h.Name, slowHosts...)))
			}
			l.Must(l.Install("iperf3", testdata(t, "iperf3")))
			l.do("convene", "init", "--example", "iperf3")
			test(t, l, start)
			for _, h := range l.Hosts {
				if overlaps := l.home(h).Read("overlaps"); overlaps != "" {
					t.Fatalf("a host was in two tests at once:\n%s", overlaps)
				}
			}
		})
	}
}

func TestCIIperf3NamesTwoSlowHostsOfSix(t *testing.T) {
	slowHosts := []string{"node02", "node05"}
	eachWay(t, slowHosts, func(t *testing.T, l lab, start way) {
		measure := func() (shown string) {
			ran := func() int { return strings.Count(l.home(l.Hosts[0]).Read("tests"), "node01") }
			before := ran()
			shown, r := start(l)(1)
			jobtest.WantBandwidths(t, r, 30, slowHosts...)
			if ran() < before+10 || len(r.Problems) > 0 {
				t.Errorf("iperf3 ran %d times with node01, want 10 or more; the problems are %q", ran()-before, r.Problems)
			}
			l.wantNoProcessLeft()
			return shown
		}
		measure()
		if !l.slurm {
			return
		}
		// A second allocation must not take the first one's results for its own.
		l.Write("iperf3.yaml", strings.Replace(l.Read("iperf3.yaml"), "retries: 1", "retries: 0", 1))
		shown := measure()
		_, drain, _ := strings.Cut(shown, "To drain the bad nodes: ")
		if drain, _, _ = strings.Cut(drain, "\n"); !strings.Contains(drain, "node[02,05]") {
			t.Fatalf("the batch script does not name the slow hosts:\n%s", shown)
		}
		l.do("sh", "-c", drain)
		if drained := strings.TrimSpace(l.do("sinfo", "-h", "-t", "drain", "-o", "%N")); drained != "node[02,05]" {
			t.Errorf("%s has drained %q", drain, drained)
		}
		l.wantSlurmsListsRead()
	})
}

// wantSlurmsListsRead gives convene the real output of Slurm's commands.
func (l lab) wantSlurmsListsRead() {
	for _, command := range []string{
		"sinfo", "sinfo -h", "sinfo -Nl", "sinfo -hN", "sinfo -s", "sinfo -O Reason,NodeList,Nodes", "scontrol show nodes", "scontrol -o show nodes",
	} {
		listing, err := topology.Hosts(topology.File{Text: l.do(strings.Fields(command)...)})
		if listing == nil || !slices.Equal(slices.Sorted(slices.Values(listing.Hosts)), l.Names()) {
			l.T.Errorf("%s: got %v, %v", command, listing, err)
		}
	}
}

// lostHost is not the first, which runs a batch script.
const lostHost = "node03"

func TestCIIperf3NamesAHostThatIsDown(t *testing.T) {
	eachWay(t, nil, func(t *testing.T, l lab, start way) {
		l.loseHostsSoon()
		l.Must(l.Cut(lostHost))
		shown, r := start(l)(1)
		wantLostHostNamed(t, shown, r)
		if r.Skipped != 10 {
			t.Errorf("%d committees were skipped, want 10", r.Skipped)
		}
	})
}

func TestCIIperf3NamesAHostThatIsCutOff(t *testing.T) {
	eachWay(t, nil, func(t *testing.T, l lab, start way) {
		l.loseHostsSoon()
		finish := start(l)
		l.await("a test on "+lostHost, func() bool { return len(l.Hosts[2].Find(hostlab.Named("iperf3"))) > 0 })
		l.Must(l.Cut(lostHost))
		shown, r := finish(1)
		wantLostHostNamed(t, shown, r)
		if left := l.Hosts[2].Find(hostlab.Named("iperf3")); len(left) > 0 {
			t.Errorf("these have outlived their lease: %v", left)
		}
	})
}

// loseHostsSoon spares the test the two minutes for which the example waits for a host.
func (l lab) loseHostsSoon() {
	plan, _, _ := strings.Cut(l.Read("iperf3.yaml"), "\ncluster:")
	l.Write("iperf3.yaml", plan+"\ncluster: {absent_after: 20s}\n")
}

func wantLostHostNamed(t *testing.T, shown string, r report.Report) {
	t.Helper()
	wantOnlyUnreachable(t, r, lostHost)
	if problem := problemOf(r, lostHost); !strings.Contains(shown, problem) {
		t.Errorf("the user was not told %q:\n%s", problem, shown)
	}
	jobtest.WantBandwidths(t, r, 30-r.Skipped)
}
