package sim

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/convene-go/convene/internal/algo/cc"
)

// Daemon decides which of the enabled actions run in each step. Every daemon is
// weakly fair, and not merely with probability one: see patience.
type Daemon uint8

// The daemons.
const (
	Random      Daemon = iota // each with probability one half, region by region
	Synchronous               // all
	Central                   // one at random, region by region
	// Adversarial holds back the token module and some victims for as long as
	// fairness allows, and steers every free choice away from the victims.
	Adversarial
)

var daemonNames = []string{"random", "synchronous", "central", "adversarial"}

func (d Daemon) String() string { return daemonNames[d] }

// MarshalText returns the daemon's name.
func (d Daemon) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText sets the daemon from its name.
func (d *Daemon) UnmarshalText(text []byte) error {
	i := slices.Index(daemonNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown daemon %.40q: choose from %s", text, strings.Join(daemonNames, ", "))
	}
	*d = Daemon(i)
	return nil
}

// patience is how many actions a round may take for each that was enabled at its
// start. After that the daemon runs only those that it still owes, so every round ends.
const patience = 16

// A task is what a daemon must be fair to: a member's committee actions or,
// separately, its actions of the token module.
type task int32

const (
	committeeLayer = iota
	tokenLayer
)

func taskOf(p member, layer int) task { return task(p)<<1 | task(layer) }
func (t task) member() member         { return member(t >> 1) }
func (t task) layer() int             { return int(t & 1) }

// scheduler holds the enabled tasks, and what the round still owes.
type scheduler struct {
	ready       [][]task // per region
	held        []task   // those that the adversary holds back
	enabled     int
	regionShift int // from a member to its region
	// owed lists the tasks that were enabled when the round began. Debts counts those
	// of them that have not yet moved or been disabled.
	owed   []task
	debts  int
	chosen []task
	marks  []uint64 // a bit per task, clear between steps
}

// regionBits sets the size of a region: 1,024 consecutive members. In each round the
// random and central daemons serve one region after another, which then stays in the
// processor's cache. It also keeps a round from growing longer with the graph.
const regionBits = 10

func newScheduler(members int, daemon Daemon, regionShift int) scheduler {
	if daemon == Synchronous || daemon == Adversarial {
		regionShift = 31
	}
	return scheduler{ready: make([][]task, members>>regionShift+1), regionShift: regionShift, marks: make([]uint64, 2*members/64+1)}
}

// current returns the ready tasks in the last region to which the round owes a move.
func (s *simulation) current() []task {
	for {
		t := s.owed[len(s.owed)-1]
		if s.nodes[t.member()].owed[t.layer()] {
			return s.ready[t.member()>>s.regionShift]
		}
		s.owed = s.owed[:len(s.owed)-1]
	}
}

// setEnabled adds a task to the enabled ones, or removes it.
func (s *simulation) setEnabled(t task, enabled bool) {
	n, list := &s.nodes[t.member()], &s.ready[t.member()>>s.regionShift]
	if s.Daemon == Adversarial && (n.victim || t.layer() == tokenLayer) {
		list = &s.held
	}
	switch place := n.place[t.layer()]; {
	case enabled && place == 0:
		*list = append(*list, t)
		n.place[t.layer()] = int32(len(*list))
		s.enabled++
	case !enabled && place != 0:
		last := (*list)[len(*list)-1]
		(*list)[place-1], s.nodes[last.member()].place[last.layer()] = last, place
		*list, n.place[t.layer()] = (*list)[:len(*list)-1], 0
		s.enabled--
		s.settle(t)
	}
}

// settle records that the round no longer owes t a move.
func (s *simulation) settle(t task) {
	if owed := &s.nodes[t.member()].owed[t.layer()]; *owed {
		*owed = false
		s.debts--
	}
}

// round runs steps until every task that is enabled now has moved or been disabled.
func (s *simulation) round(ctx context.Context) {
	s.owed = s.owed[:0]
	for _, region := range s.ready {
		s.owed = append(s.owed, region...)
	}
	s.owed = append(s.owed, s.held...)
	s.debts = len(s.owed)
	for _, t := range s.owed {
		s.nodes[t.member()].owed[t.layer()] = true
	}
	overdue := s.actions + patience*int64(s.debts)
	for s.debts > 0 && !s.finished() && (s.steps%64 != 0 || ctx.Err() == nil) {
		s.chosen = s.chosen[:0]
		if ready := s.current(); s.actions >= overdue || len(ready) == 0 {
			s.chooseOwed()
		} else {
			s.chooseFreely(ready)
		}
		s.sortChosen()
		s.step(s.chosen)
	}
}

func (s *simulation) chooseFreely(ready []task) {
	switch s.Daemon {
	case Synchronous:
		s.chosen = append(s.chosen, ready...)
	case Random, Adversarial:
		var coins uint64
		for i, t := range ready {
			if i%64 == 0 {
				coins = s.choices.Uint64()
			}
			if coins>>(i%64)&1 == 1 {
				s.chosen = append(s.chosen, t)
			}
		}
	}
	if len(s.chosen) == 0 {
		s.chosen = append(s.chosen, ready[s.choices.IntN(len(ready))])
	}
}

// chooseOwed takes all that the round owes, or one for the central daemon.
func (s *simulation) chooseOwed() {
	for len(s.owed) > 0 && (s.Daemon != Central || len(s.chosen) == 0) {
		t := s.owed[len(s.owed)-1]
		s.owed = s.owed[:len(s.owed)-1]
		if s.nodes[t.member()].owed[t.layer()] {
			s.chosen = append(s.chosen, t)
		}
	}
}

// sortChosen makes a large step walk through memory in order. It scans at most 64
// elements of marks per task.
func (s *simulation) sortChosen() {
	if len(s.chosen) < 64 || 64*len(s.chosen) < len(s.marks) {
		return
	}
	for _, t := range s.chosen {
		s.marks[t/64] |= 1 << (t % 64)
	}
	s.chosen = s.chosen[:0]
	for i, word := range s.marks {
		for ; word != 0; word &= word - 1 {
			s.chosen = append(s.chosen, task(i*64+bits.TrailingZeros64(word)))
		}
	}
	clear(s.marks)
}

// chooseVictims picks about one member in eight, and at least one.
func (s *simulation) chooseVictims() {
	for p := range s.nodes {
		s.nodes[p].victim = s.choices.IntN(8) == 0
	}
	s.nodes[s.g.MembersOf(committee(s.choices.IntN(s.g.NumCommittees())))[0]].victim = true
}

// choose makes the free choice of p's action. Members with a backlog have a
// preference; the paper's have none.
func (s *simulation) choose(p member, action cc.Action) committee {
	s.options = s.sys.Choices(p, action, s.options[:0])
	n := len(s.options)
	if n == 1 || s.Once && s.Daemon != Adversarial {
		return s.options[0]
	}
	start := s.choices.IntN(n)
	if s.Daemon == Adversarial {
		for i := range n {
			if c := s.options[(start+i)%n]; !slices.ContainsFunc(s.g.MembersOf(c), s.isVictim) {
				return c
			}
		}
	}
	return s.options[start]
}

func (s *simulation) isVictim(p member) bool { return s.nodes[p].victim }
