package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/convene-go/convene/internal/algo/token"
	"github.com/convene-go/convene/internal/show/trace"
	"github.com/convene-go/convene/internal/verify/observe"
)

// Fault gives every variable of some members, the token module's included, an
// arbitrary value.
type Fault struct {
	At    Rounds
	Share float64 // of the members, from 0 to 1; at least one is hit
}

// ParseFault reads "TIME", which hits everybody, or "TIME:PERCENT%".
func ParseFault(text string) (Fault, error) {
	when, share, partial := strings.Cut(text, ":")
	at, err := ParseRounds(when)
	if err != nil || !partial {
		return Fault{at, 1}, err
	}
	number, marked := strings.CutSuffix(strings.TrimSpace(share), "%")
	percent, err := strconv.ParseFloat(number, 64)
	if !marked || err != nil || !(percent > 0 && percent <= 100) {
		return Fault{}, fmt.Errorf("%.40q is no share of the members: write more than 0%% and at most 100%%, as in 500:25%%", share)
	}
	return Fault{at, percent / 100}, nil
}

// SortFaults orders the faults and returns the time of the last, or 0. It is an error if the run ends before that.
func (o *Options) SortFaults() (last Rounds, err error) {
	o.Faults = slices.SortedStableFunc(slices.Values(o.Faults), func(a, b Fault) int { return cmp.Compare(a.At, b.At) })
	if n := len(o.Faults); n > 0 {
		last = o.Faults[n-1].At
	}
	if o.For > 0 && last >= o.For {
		return 0, fmt.Errorf("the fault at %s would never strike, since the run ends at %s", last.Text(), o.For.Text())
	}
	return last, nil
}

// recovery follows the tokens since the last fault.
type recovery struct {
	struck     Rounds // when that was
	recoveries []Recovery
	part       []int32 // per member, its connected part; nil until the first fault
	holders    []int32 // per part
	surplus    int     // parts with more than one holder
	single     Rounds  // since when there has been none
}

// strike injects the faults that are due.
func (s *simulation) strike() {
	for ; len(s.Faults) > 0 && s.Faults[0].At == s.now; s.Faults = s.Faults[1:] {
		s.closeRecovery()
		s.watchTokens()
		hit := s.sample(s.Faults[0].Share)
		for _, p := range hit {
			state := s.sys.Arbitrary(p, s.faults)
			s.setState(p, &state)
			s.setToken(p, s.tc.Arbitrary(p, s.faults))
		}
		s.excuse(hit)
		s.struck, s.single = s.now, s.now
		s.recoveries = append(s.recoveries, Recovery{Round: s.now, Members: len(hit)})
		s.note(trace.Fault, fmt.Sprintf("the variables of %d of %d members are corrupted", len(hit), len(s.nodes)), hit...)
		s.flush()
	}
}

// sample draws a share of the members that are in a committee.
func (s *simulation) sample(share float64) []member {
	var all []member
	for p := range member(len(s.nodes)) {
		if len(s.g.CommitteesOf(p)) > 0 {
			all = append(all, p)
		}
	}
	s.faults.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	all = all[:max(int(math.Round(share*float64(len(all)))), 1)]
	slices.Sort(all)
	return all
}

// excuse breaks off the meetings that a fault has reached, whose members go back to
// calling. All other meetings keep every promise.
func (s *simulation) excuse(hit []member) {
	broken := make([]bool, s.g.NumCommittees())
	for _, p := range hit {
		for _, c := range s.g.CommitteesOf(p) {
			broken[c] = true
		}
	}
	for p := range member(len(s.nodes)) {
		s.touch(p, committeeLayer)
		if n := &s.nodes[p]; n.inMeeting() {
			if !broken[n.meeting] {
				continue
			}
			s.breakOff(p)
			s.think(p, 0)
		}
		s.monitor.Forget(p)
		if observe.Calling(s.sys, p) {
			s.monitor.Call(p, s.sys.State[p].Offers)
		}
	}
}

// watchTokens begins to count the holders in each part. Before a fault there is no need.
func (s *simulation) watchTokens() {
	if s.part != nil {
		return
	}
	parts := s.g.Components()
	s.part, s.holders = make([]int32, len(s.nodes)), make([]int32, len(parts))
	for i, part := range parts {
		for _, p := range part {
			s.part[p] = int32(i)
			if s.nodes[p].holds {
				s.countToken(p, true)
			}
		}
	}
}

func (r *recovery) countToken(p member, gained bool) {
	if r.part == nil {
		return
	}
	holders := &r.holders[r.part[p]]
	if gained {
		*holders++
		if *holders == 2 {
			r.surplus++
		}
		return
	}
	*holders--
	if *holders == 1 {
		r.surplus--
	}
}

// closeRecovery says when the token became single, if it is sure to stay so. It is
// not while the tree is being built or a stray walk is still to be cleared.
func (s *simulation) closeRecovery() {
	if len(s.recoveries) == 0 || s.surplus > 0 {
		return
	}
	for p := range member(len(s.nodes)) {
		if action, _ := s.tc.Next(p, false); action == token.Elect || action == token.Clear && s.tc.State[p].Slot != token.Back {
			return
		}
	}
	s.recoveries[len(s.recoveries)-1].TokenSingle = new(s.single - s.struck)
}
