package processes

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/convene-go/convene/hypergraph"
)

// workerVariable holds a worker's assignment, as JSON.
const workerVariable = "CONVENE_BENCH_WORKER"

// assignment is what one process does in one trial.
type assignment struct {
	Role      string // a key of roles
	Server    string // host:port
	Trial     string // keeps its keys and subjects apart from other trials'
	Generator string
	Member    hypergraph.MemberID
	Pause     time.Duration // before each sample of a latency
}

// window is when a trial counts. The processes share one machine, and so its clock.
type window struct{ From, To time.Time }

// outcome is what a worker saw within the window.
type outcome struct {
	Meetings map[string]int        // by committee; one process counts each meeting
	Delays   map[int]time.Duration // by sample
	Frames   uint64                // sent
	CPU      time.Duration
}

// worker is one process's share of a trial.
type worker struct {
	assignment
	graph *hypergraph.Graph
	window
	outcome
	frames func() uint64 // sent so far, if it has frames
}

// role connects, and returns the step that the worker repeats until the trial ends.
// A step may block until ctx ends. Connections end with the process.
type role func(w *worker) (step func(ctx context.Context) error, err error)

var roles = map[string]role{
	"nats server": serveNATS, "convene": meetRepeatedly, "last call": meetAfterPause, "relay": relay,
	"etcd locks": etcdLocks, "etcd transaction": etcdTransaction,
	"redis claim": redisClaim, "redis rendezvous": redisRendezvous,
}

// WorkIfAsked does not return if this process was started as a worker. The
// program that calls [Report] must call it first of all.
func WorkIfAsked() {
	text, asked := os.LookupEnv(workerVariable)
	if !asked {
		return
	}
	if err := work(text); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// work says that it is ready, reads the window, works, and writes its outcome. It
// then stays until its input closes, since its partners may still need it.
func work(text string) (err error) {
	w := &worker{outcome: outcome{Meetings: map[string]int{}, Delays: map[int]time.Duration{}}, frames: func() uint64 { return 0 }}
	if err := json.Unmarshal([]byte(text), &w.assignment); err != nil {
		return err
	}
	if w.graph, err = hypergraph.Generate(w.Generator); err != nil {
		return err
	}
	step, err := roles[w.Role](w)
	if err != nil {
		return err
	}
	out := json.NewEncoder(os.Stdout)
	if err := out.Encode("ready"); err != nil {
		return err
	}
	if err := json.NewDecoder(os.Stdin).Decode(&w.window); err != nil {
		return err
	}

	ctx, cancel := context.WithDeadline(context.Background(), w.To)
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		var err error
		for err == nil && ctx.Err() == nil {
			err = step(ctx)
		}
		if time.Now().After(w.To) {
			err = nil
		}
		failed <- err
	}()
	time.Sleep(time.Until(w.From))
	cpu, frames := ownCPU(), w.frames()
	<-ctx.Done()
	cpu, frames = ownCPU()-cpu, w.frames()-frames
	if err := <-failed; err != nil {
		return err
	}
	w.CPU, w.Frames = cpu, frames
	if err := out.Encode(w.outcome); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func (w *worker) name() string { return w.graph.MemberName(w.Member) }

func (w *worker) counts() bool {
	now := time.Now()
	return now.After(w.From) && now.Before(w.To)
}

func (w *worker) met(committee string) {
	if w.counts() {
		w.Meetings[committee]++
	}
}

// own returns the committee for which this process acts alone, under the peers that
// only exclude. Every shape has at most as many committees as members.
func (w *worker) own() hypergraph.Committee {
	return w.graph.Committee(hypergraph.CommitteeID(w.Member))
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail with these arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
