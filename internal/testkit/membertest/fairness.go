package membertest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/convene-go/convene"
)

// regular is a member that calls again as soon as it has left.
type regular struct {
	name string
	stay func(m meeting) // its essential discussion
}

// attend runs the regulars for a time, and counts meetings by committee.
func (s *stage) attend(d time.Duration, regulars ...regular) map[string]int {
	ctx, cancel := context.WithTimeout(s.Context(), d)
	defer cancel()
	var wg sync.WaitGroup
	var mu sync.Mutex
	met := map[string]int{}
	for _, r := range regulars {
		wg.Go(func() {
			for {
				m, err := s.members[r.name].Meet(ctx, 0)
				if err != nil {
					return
				}
				if m.Members()[0] == r.name {
					mu.Lock()
					met[m.Committee()]++
					mu.Unlock()
				}
				r.stay(m)
				if err := m.Leave(s.Context()); err != nil {
					s.Error(err)
				}
			}
		})
	}
	wg.Wait()
	return met
}

func working(d time.Duration, names ...string) (regulars []regular) {
	for _, name := range names {
		regulars = append(regulars, regular{name, func(meeting) { time.Sleep(d) }})
	}
	return regulars
}

func absentees(s *stage) {
	s.attend(2*time.Second, working(100*time.Millisecond, "a", "b", "c", "d")...)
	s.is(s.members["d"].Close(), nil) // and c merely stops calling
	if met := s.attend(10*time.Second, working(100*time.Millisecond, "a", "b")...); met["a+b"] < 80 {
		s.Fatalf("in the time for 100 meetings there were %v", met)
	}
}

func closedInMeeting(s *stage) {
	b := s.call("b")
	a := s.call("a").ends(nil)
	s.is(a.Done(), nil)
	s.is(s.members["a"].Close(), nil)
	if met := s.attend(10*time.Second, working(100*time.Millisecond, "c", "d")...); met["c+d"] < 80 {
		s.Fatalf("in the time for 100 meetings there were %v", met)
	}
	s.adjourn(b.ends(nil))
}

// theorem1 plays the proof's schedule: each pair stays until the other has met
// again, so that 1 and 3 are never free together. A pair leaves anyway after
// a second, since every meeting must end.
func theorem1(s *stage) {
	var meetings [2]atomic.Int64
	pair := func(side int) func(meeting) {
		return func(m meeting) {
			if len(m.Members()) == 3 {
				return
			}
			seen := meetings[1-side].Load()
			meetings[side].Add(1)
			for range 20 {
				time.Sleep(50 * time.Millisecond)
				if meetings[1-side].Load() != seen {
					break
				}
			}
			time.Sleep(25 * time.Millisecond)
		}
	}
	brief := func(meeting) {}
	ms := s.convene("1+2")
	var wg sync.WaitGroup
	wg.Go(func() { s.attend(20*time.Second, regular{"3", pair(1)}, regular{"4", brief}, regular{"5", brief}) })
	time.Sleep(10 * time.Millisecond)
	s.adjourn(ms...)
	met := s.attend(19*time.Second, regular{"1", pair(0)}, regular{"2", brief})
	wg.Wait()
	if starved := met["1+3+5"] == 0; starved != (s.policy == convene.Concurrent) || met["1+2"] < 10 {
		s.Fatalf("meetings of member 1: %v", met)
	}
}

func covered(s *stage) {
	met := s.attend(10*time.Second, working(50*time.Millisecond, "1", "2", "3")...)
	if s.policy >= convene.CommitteeFair && min(met["1+2"], met["2+3"], met["1+2+3"]) < 5 || len(met) == 0 {
		s.Fatalf("meetings: %v", met)
	}
}
