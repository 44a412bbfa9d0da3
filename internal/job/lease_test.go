package job

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

// A leaseWorld is one agent and one host, each with a clock of its own, and a connection
// that keeps order and may take any time. It runs the lease and the tasks that ship.
type leaseWorld struct {
	*rand.Rand
	now time.Duration // the true time, which nobody knows

	agentRate, hostRate     float64
	agentOffset, hostOffset Instant
	down, up                []delayed // to the host, and from it
	downCut, upCut, frozen  time.Duration

	lease  lease
	lost   bool
	freeAt Instant // set once the agent has given the connection up
	tasks  []*task

	// stamp gives the deadline that the host takes from a request.
	stamp func(w *leaseWorld, granted Instant) Instant
}

type delayed struct {
	at time.Duration
	request
	clock Instant
}

const leaseStep = 20 * time.Millisecond

func (w *leaseWorld) agent() Instant { return w.agentOffset + Instant(float64(w.now)*w.agentRate) }
func (w *leaseWorld) host() Instant  { return w.hostOffset + Instant(float64(w.now)*w.hostRate) }

func (w *leaseWorld) upTo(most time.Duration) time.Duration {
	return time.Duration(w.Int64N(int64(most)))
}

func (w *leaseWorld) send(queue *[]delayed, m delayed) {
	m.at = w.now + w.upTo([]time.Duration{1, leaseStep, w.lease.term / 3}[w.IntN(3)])
	*queue = append(*queue, m)
}

func (w *leaseWorld) due(queue *[]delayed, cut time.Duration) (arrived []delayed) {
	for len(*queue) > 0 && w.now >= max(cut, (*queue)[0].at) {
		arrived, *queue = append(arrived, (*queue)[0]), (*queue)[1:]
	}
	return arrived
}

func (w *leaseWorld) stepAgent() {
	if w.lost || w.now < w.frozen {
		return
	}
	l := &w.lease
	// After a freeze, either the timer or the reader may come first.
	if w.lost = w.IntN(2) == 0 && l.lapsed(w.agent()); w.lost {
		w.freeAt = l.freeAt()
		return
	}
	for _, m := range w.due(&w.up, w.upCut) {
		l.hear(w.agent(), m.clock)
		w.send(&w.down, delayed{request: request{Deadline: l.deadline()}})
	}
	if w.upTo(l.beat()) < leaseStep {
		w.send(&w.down, delayed{request: request{Beat: 1}})
	}
	if l.told != 0 && w.IntN(40) == 0 {
		spec := Spec{Deadline: l.deadline(), StopWithin: l.stopWithin, Cleanup: Command{"x"}[:w.IntN(2)]}
		w.send(&w.down, delayed{request: request{Start: &work{Spec: spec}}})
	}
}

// stepHost returns how many jobs have a process. They ignore TERM, and take as long to
// die as the plan allows.
func (w *leaseWorld) stepHost() (alive int) {
	now := w.host()
	for _, t := range w.tasks {
		t.expire(now)
	}
	for _, m := range w.due(&w.down, w.downCut) {
		switch {
		case m.Beat != 0:
			w.send(&w.up, delayed{clock: now})
		case m.Start != nil:
			m.Start.Deadline = w.stamp(w, m.Start.Deadline)
			t := newTask(leastMark, m.Start)
			if t.expire(now); t.cause == NotStopped {
				t.main.pid, w.tasks = 1, append(w.tasks, t)
			}
		default:
			for _, t := range w.tasks {
				t.work.Deadline = w.stamp(w, m.Deadline)
			}
		}
	}
	for _, t := range w.tasks {
		if t.cause == NotStopped || now < t.stoppedAt.Add(t.work.StopWithin) {
			alive++
		}
	}
	return alive
}

func (w *leaseWorld) injectFault() {
	until := w.now + w.upTo(3*w.lease.term)
	switch w.IntN(400) {
	case 0:
		w.downCut = until
	case 1:
		w.upCut = until
	case 2:
		w.downCut, w.upCut = until, until
	case 3:
		w.frozen = until
	case 4: // killed and started again at once, knowing only its plan
		if !w.lost {
			w.lost, w.freeAt = true, w.agent().Add(HoldOver(w.lease.term, w.lease.stopWithin))
		}
	}
}

// simulateLease runs one connection to its loss and well beyond. It fails if a job is alive
// once the agent has freed its member, and returns how many jobs there were.
func simulateLease(seed uint64, drift float64, stamp func(*leaseWorld, Instant) Instant) (jobs int, _ error) {
	w := &leaseWorld{Rand: rand.New(rand.NewPCG(seed, 0)), agentRate: 1, hostRate: 1, stamp: stamp}
	*[]*float64{&w.agentRate, &w.hostRate}[w.IntN(2)] = []float64{drift, 1 + w.Float64()*(drift-1)}[w.IntN(2)]
	w.agentOffset, w.hostOffset = Instant(1+w.upTo(1000*time.Hour)), Instant(1+w.upTo(1000*time.Hour))
	w.lease = lease{term: time.Second + w.upTo(5*time.Second), stopWithin: 100*time.Millisecond + w.upTo(3*time.Second), heardAt: w.agent()}
	for ; !w.lost || len(w.down) > 0 || w.agent() < w.freeAt.Add(w.lease.term); w.now += leaseStep {
		if !w.lost {
			w.injectFault()
		}
		w.stepAgent()
		if alive := w.stepHost(); alive > 0 && w.lost && w.agent() >= w.freeAt {
			return 0, fmt.Errorf("seed %d: at %v, %d jobs are alive and their members free", seed, w.now, alive)
		}
	}
	return len(w.tasks), nil
}

func TestNoJobOutlivesTheHoldWhateverTheLinkAndTheClocksDo(t *testing.T) {
	asGranted := func(_ *leaseWorld, granted Instant) Instant { return granted }
	fromArrival := func(w *leaseWorld, _ Instant) Instant { return w.host().Add(w.lease.term) }
	for name, test := range map[string]struct {
		drift  float64
		stamp  func(*leaseWorld, Instant) Instant
		broken bool
	}{
		"as it ships":                          {1.25, asGranted, false},
		"with more drift than is assumed":      {1.4, asGranted, true},
		"if the term counted from its arrival": {1, fromArrival, true},
	} {
		var err error
		total := 0
		for seed := uint64(0); seed < 3000 && err == nil; seed++ {
			var jobs int
			jobs, err = simulateLease(seed, test.drift, test.stamp)
			total += jobs
		}
		t.Logf("%s: %d jobs, %v", name, total, err)
		if (err != nil) != test.broken || !test.broken && total < 3000 {
			t.Errorf("%s: %d jobs, and the violation is %v", name, total, err)
		}
	}
}
