//go:build ci && linux

package fleettest

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/testkit/hostlab"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

// The first hosts of a lab are the servers.
const (
	servers = 3
	cluster = "\ncluster:\n  servers: [node01:7400, node02:7400, node03:7400]\n  key: cluster.pem\n"
)

// dial connects from within the host. The address must need no look-up.
func (h *host) dial(_ context.Context, network, address string) (net.Conn, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	enter := func(f *os.File, err error) {
		if err == nil {
			defer f.Close()
			err = unix.Setns(int(f.Fd()), unix.CLONE_NEWNET)
		}
		if err != nil {
			panic(err) // this thread must not go on in the wrong network
		}
	}
	defer enter(os.Open("/proc/thread-self/ns/net"))
	enter(os.Open(fmt.Sprintf("/proc/%d/ns/net", h.PID)))
	return net.Dial(network, address)
}

// lab is hosts on one switch. Its folder holds each host's.
type lab struct {
	proctest.Site
	hub   *hostlab.Switch
	hosts []*host
}

// host is one machine. It has the key, and knows the others by name.
type host struct {
	proctest.Site
	*hostlab.Space
	name, address string
	program       string
	env           []string
}

func newLab(t *testing.T, hosts int) *lab {
	t.Helper()
	l := &lab{Site: proctest.New(t)}
	l.Start("keygen", convene, "keygen", "cluster.pem").Exits(0)
	var err error
	l.hub, err = hostlab.NewSwitch(l.Dir)
	l.Must(err)
	t.Cleanup(l.hub.Close)
	for i := 1; i <= hosts; i++ {
		h := &host{name: fmt.Sprintf("node%02d", i), address: fmt.Sprintf("10.74.0.%d", i), program: convene}
		h.Space, err = hostlab.NewSpace()
		l.Must(err)
		t.Cleanup(h.Close)
		l.Must(l.hub.Plug(h.Space, h.name, h.address))
		h.Site = proctest.Site{T: t, Dir: l.Path(h.name)}
		l.Must(os.Mkdir(h.Dir, 0o700))
		h.Write("cluster.pem", l.Read("cluster.pem"))
		l.hosts = append(l.hosts, h)
	}
	return l
}

// deploy copies a file to every host.
func (l *lab) deploy(name, text string) {
	for _, h := range l.hosts {
		h.Write(name, text)
	}
}

// agents starts the same command on every host.
func (l *lab) agents(flags ...string) (agents []*proctest.Process) {
	for _, h := range l.hosts {
		agents = append(agents, h.convene("agent", flags...))
	}
	return agents
}

// convene starts a command on the host's plan.
func (h *host) convene(command string, flags ...string) *proctest.Process {
	h.T.Helper()
	return h.start(command, append([]string{command, "plan.yaml", "--json"}, flags...)...)
}

// start runs the program, with its output in files of that name.
func (h *host) start(name string, args ...string) *proctest.Process {
	h.T.Helper()
	own := []string{"env", "--chdir", h.Dir, "CONVENE_LOCK_DIR=" + h.Path("locks")} // the hosts share /run
	return h.Start(name, h.Enter(slices.Concat(own, h.env, []string{h.program}, args)...)...)
}

// report returns what the host can tell of the fleet's results, which must be good and complete.
func (h *host) report() report.Report {
	h.T.Helper()
	return h.reportWith(0)
}

// reportWith is report for results that give an exit status.
func (h *host) reportWith(want int) (r report.Report) {
	h.T.Helper()
	p := h.convene("report")
	status := p.Wait()
	if err := json.Unmarshal([]byte(p.Output()), &r); err != nil || status != want || len(r.Lacking) > 0 {
		h.T.Fatalf("the report on %s exits %d (%v): %+v, lacking %v, problems %q\n%s", h.name, status, err, r.Tally, r.Lacking, r.Problems, p.Log())
	}
	return r
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// memoryLimit is what an agent may keep resident, in MB.
const memoryLimit = 60

// peakMemory returns the most MB that a process has had resident, or 0 once it has ended.
func peakMemory(p *proctest.Process) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	_, _ = fmt.Sscan(rest, &kiB)
	return kiB * 1024 / 1e6
}
