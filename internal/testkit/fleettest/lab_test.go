//go:build ci && linux

package fleettest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

// The first hosts of a lab are the servers.
const (
	servers = 3
	cluster = "\ncluster:\n  servers: [node01:7400, node02:7400, node03:7400]\n  key: cluster.pem\n"
)

// space is a network, a host name and a table of mounts. It has no name, and
// lasts only as long as its processes, which end with the test however that ends.
type space struct {
	t   *testing.T
	pid int // of the process that keeps it
}

func newSpace(t *testing.T) space {
	t.Helper()
	keeper := exec.Command("unshare", "--net", "--uts", "--mount", "--propagation", "private", "sh", "-c", "echo ready; exec cat")
	input, _ := keeper.StdinPipe()
	output, _ := keeper.StdoutPipe()
	keeper.Stderr = keeper.Stdout
	if err := keeper.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { input.Close(); _ = keeper.Wait() })
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		t.Fatalf("cannot make namespaces, which takes root: %s", line)
	}
	return space{t, keeper.Process.Pid}
}

// command returns the command line that runs argv in the space, with no process in between.
func (s space) command(argv ...string) []string {
	return append([]string{"setpriv", "--pdeathsig", "KILL", "nsenter", "--target", strconv.Itoa(s.pid), "--net", "--uts", "--mount"}, argv...)
}

func (s space) shell(format string, args ...any) {
	s.t.Helper()
	script := fmt.Sprintf(format, args...)
	argv := s.command("sh", "-ec", script)
	if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// dial connects from within the space. The address must need no look-up.
func (s space) dial(_ context.Context, network, address string) (net.Conn, error) {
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
	enter(os.Open(fmt.Sprintf("/proc/%d/ns/net", s.pid)))
	return net.Dial(network, address)
}

// lab is hosts on one switch. Its folder holds each host's.
type lab struct {
	proctest.Site
	hub   space // the switch
	hosts []*host
}

// host is one machine. It has the key, and knows the others by name.
type host struct {
	proctest.Site
	space
	name, address string
	program       string
	env           []string
}

func newLab(t *testing.T, hosts int) *lab {
	t.Helper()
	l := &lab{Site: proctest.New(t)}
	l.Start("keygen", convene, "keygen", "cluster.pem").Exits(0)
	names := "127.0.0.1 localhost\n"
	for i := 1; i <= hosts; i++ {
		h := &host{space: newSpace(t), name: fmt.Sprintf("node%02d", i), address: fmt.Sprintf("10.74.0.%d", i), program: convene}
		h.Site = proctest.Site{T: t, Dir: l.Path(h.name)}
		if err := os.Mkdir(h.Dir, 0o700); err != nil {
			t.Fatal(err)
		}
		h.Write("cluster.pem", l.Read("cluster.pem"))
		l.hosts, names = append(l.hosts, h), names+h.address+" "+h.name+"\n"
	}
	l.Write("hosts", names)
	l.Write("nsswitch.conf", "hosts: files\n")

	l.hub = newSpace(t)
	l.hub.shell("ip link add hub up type bridge")
	for _, h := range l.hosts {
		l.hub.shell("ip link add %s up master hub type veth peer name eth0 netns %d", h.name, h.pid)
		h.shell(`hostname %s
			for file in hosts nsswitch.conf; do mount --bind %q/$file /etc/$file; done
			ip link set lo up
			ip link set eth0 addrgenmode none
			ip address add %s/24 dev eth0
			ip link set eth0 up`, h.name, l.Dir, h.address)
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
	argv := slices.Concat([]string{"env", "--chdir", h.Dir}, h.env, []string{h.program, command, "plan.yaml", "--json"}, flags)
	return h.Start(command, h.command(argv...)...)
}

// report returns what the host can tell of the fleet's results, which must be good and complete.
func (h *host) report() (r report.Report) {
	h.T.Helper()
	p := h.convene("report")
	status := p.Wait()
	if err := json.Unmarshal([]byte(p.Output()), &r); err != nil || status != 0 {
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
