package processes

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
)

// trial is one contender on one graph, for a while, in processes of its own.
type trial struct {
	role, generator string
	server          *server
	excludesOnly    bool // it takes a process for each committee, not for each member
	pause           time.Duration
}

// result is what a trial measured.
type result struct {
	rate   float64 // meetings per second
	share  float64 // of the members, those that met at all
	frames float64 // per meeting
	cpu    float64 // microseconds per meeting, the server's included; NaN if unknown
	delay  float64 // microseconds until the slowest process had a sample: their median
}

// child is a running worker.
type child struct {
	command *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
	log     bytes.Buffer
}

func workerCommand(ctx context.Context, a assignment) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(a)
	command := exec.CommandContext(ctx, self)
	command.Env = append(os.Environ(), workerVariable+"="+string(text))
	return command, err
}

func startChild(ctx context.Context, a assignment) (c *child, err error) {
	c = &child{}
	if c.command, err = workerCommand(ctx, a); err != nil {
		return nil, err
	}
	if c.in, err = c.command.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := c.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.out, c.command.Stderr = json.NewDecoder(out), &c.log
	return c, c.command.Start()
}

func (c *child) stop() {
	_ = c.command.Process.Kill() // it may have ended already
	_ = c.command.Wait()
}

// hear returns the next thing that each child says.
func hear[T any](children []*child) ([]T, error) {
	said := make([]T, len(children))
	for i, c := range children {
		if err := c.out.Decode(&said[i]); err != nil {
			c.stop()
			return nil, fmt.Errorf("process %d: %w: %s", i+1, err, &c.log)
		}
	}
	return said, nil
}

// run counts for d, after a warm-up of a quarter of that.
func (t trial) run(ctx context.Context, d time.Duration) (result, error) {
	g, err := hypergraph.Generate(t.generator)
	if err != nil {
		return result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, d+time.Minute)
	defer cancel()
	n, name := g.NumMembers(), rand.Text()[:8]
	if t.excludesOnly {
		n = g.NumCommittees()
	}
	var children []*child
	for member := range hypergraph.MemberID(n) {
		c, err := startChild(ctx, assignment{t.role, t.server.address, name, t.generator, member, t.pause})
		if err != nil {
			return result{}, err
		}
		defer c.stop()
		children = append(children, c)
	}
	if _, err := hear[string](children); err != nil {
		return result{}, err
	}
	from := time.Now().Add(d / 4)
	for _, c := range children {
		if err := json.NewEncoder(c.in).Encode(window{from, from.Add(d)}); err != nil {
			return result{}, err
		}
	}
	time.Sleep(time.Until(from))
	before, _ := t.server.cpu()
	time.Sleep(time.Until(from.Add(d)))
	after, known := t.server.cpu()
	outcomes, err := hear[outcome](children)
	if err != nil {
		return result{}, err
	}
	r := summarise(g, outcomes, d, after-before)
	if !known {
		r.cpu = math.NaN()
	}
	return r, nil
}

func summarise(g *hypergraph.Graph, outcomes []outcome, d, serverCPU time.Duration) result {
	var meetings, frames float64
	cpu, met, slowest := serverCPU, map[hypergraph.MemberID]bool{}, map[int]time.Duration{}
	for _, o := range outcomes {
		cpu, frames = cpu+o.CPU, frames+float64(o.Frames)
		for name, n := range o.Meetings {
			meetings += float64(n)
			c, _ := g.FindCommittee(name)
			for _, member := range g.MembersOf(c) {
				met[member] = true
			}
		}
		for sample, delay := range o.Delays {
			slowest[sample] = max(slowest[sample], delay)
		}
	}
	var delays []float64
	for _, delay := range slowest {
		delays = append(delays, delay.Seconds()*1e6)
	}
	return result{
		rate: meetings / d.Seconds(), share: float64(len(met)) / float64(g.NumMembers()),
		frames: frames / meetings, cpu: cpu.Seconds() * 1e6 / meetings, delay: Median(delays),
	}
}

// Median returns NaN for no values.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return values[len(values)/2]
}
