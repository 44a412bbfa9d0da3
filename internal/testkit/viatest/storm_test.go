//go:build ci && linux

package viatest

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/convene-go/convene/internal/testkit/hostlab"
	"github.com/convene-go/convene/internal/testkit/jobtest"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

const (
	lease      = 1500 * time.Millisecond
	stopWithin = 2 * time.Second
	hold       = (lease + stopWithin) * 5 / 4

	stormHosts = 6
)

// A strike begins a fault on a host. It returns how to heal, or nil if it found
// nothing to strike.
type strike func(*storm, *hostlab.Host) (heal func())

// A trouble is a kind of fault.
type trouble struct {
	name   string
	strike strike
	// After some, the host is spared while its jobs are stopped, since its relay
	// and its supervisor must not fail together.
	spares time.Duration
}

var troubles = []trouble{
	{"convene killed", (*storm).killConvene, 0},
	{"convene frozen", (*storm).freezeConvene, 0},
	{"ssh killed", kill(clients), 0},
	{"ssh frozen", freeze(clients), 0},
	{"session killed", kill(on(hostlab.Named("sshd"))), 0},
	{"session frozen", freeze(on(hostlab.Named("sshd"))), 0},
	{"listener killed", (*storm).killListener, 0},
	{"listener frozen", (*storm).freezeListener, 0},
	{"relay killed", kill(on(isRelay)), stopWithin},
	{"relay frozen", freeze(on(isRelay)), stopWithin},
	{"supervisor killed", kill(on(isSupervisor)), stopWithin},
	{"supervisor frozen", freeze(on(isSupervisor)), stopWithin},
	{"link cut", (*storm).cut, 0},
}

// fault is one entry of a schedule.
type fault struct {
	trouble
	victim int
	lasts  time.Duration
}

// schedule draws faults. Each run of len(troubles) has every kind once.
func schedule(seed uint64, n int) (faults []fault) {
	r := rand.New(rand.NewPCG(seed, 0))
	for len(faults) < n {
		for _, i := range r.Perm(len(troubles)) {
			// From a hiccup to beyond the time at which the members are free again.
			faults = append(faults, fault{troubles[i], r.IntN(stormHosts), time.Duration(r.Int64N(int64(hold + lease)))})
		}
	}
	return faults[:n]
}

// storm is a run over ssh under faults.
type storm struct {
	lab
	beats *jobtest.Beats
	turns [stormHosts]sync.Mutex // a host is the victim of one fault at a time

	turn    sync.Mutex // so is convene
	run     *proctest.Process
	read    int // bytes of its log
	resumed int // members

	mu     sync.Mutex
	struck map[string]int // by trouble
	inJobs int            // faults whose victim had a job
}

// rage deals out the faults, and returns when the last has healed.
func (s *storm) rage(faults []fault) {
	jobtest.Deal(len(faults), func(i int) { s.deal(i+1, faults[i]) })
}

func (s *storm) deal(number int, f fault) {
	s.turns[f.victim].Lock()
	defer s.turns[f.victim].Unlock()
	h := s.Hosts[f.victim]
	var heal func()
	var inJob bool
	// Another fault may have taken away what this one is to strike.
	for tries := 0; heal == nil; tries++ {
		if tries == 10 || !s.attend() {
			return
		}
		// A fault tells most in the middle of a meeting.
		inJob = proctest.Eventually(2*hold, func() bool { return s.beats.Working(h.Name) })
		if heal = f.strike(s, h); heal == nil {
			time.Sleep(lease / 4)
		}
	}
	s.note(number, f, inJob)
	time.Sleep(f.lasts)
	heal()
	time.Sleep(f.spares)
}

func (s *storm) note(number int, f fault, inJob bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.struck[f.name]++
	if inJob {
		s.inJobs++
	}
	s.Write("faults", s.Read("faults")+fmt.Sprintf("%s %d: %s, for %s, for %v\n",
		time.Now().Format("15:04:05.000"), number, f.name, s.Hosts[f.victim].Name, f.lasts.Round(time.Millisecond)))
}
