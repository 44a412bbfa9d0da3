package control

import (
	"testing"
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

func TestTimeLeftKnowsLimitsAndWaves(t *testing.T) {
	const (
		star  = "committees: {list: [[a, b], [a, c], [a, d], [a, e], [a, f]]}\n"
		apart = "committees: {list: [[a], [b], [c], [d], [e]]}\n"
	)
	for text, lengths := range map[string]time.Duration{
		star:                         5,
		star + "limits: {member: 2}": 3,
		star + "limits: {member: 9}": 1,
		star + "each: member":        2,
		apart:                        1,
		apart + "limits: {total: 2}": 3,
		apart + "hosts: {h: [a, b, c, d], i: [e]}\nlimits: {host: 1}": 4,
	} {
		p, err := plan.Parse("plan.yaml", []byte(text+"\ncommand: 'true'"))
		if err != nil {
			t.Fatal(err)
		}
		s := &Snapshot{Plan: p, unlisted: work{all: ledger.Work{Took: time.Minute, Attempts: 1}}}
		for range p.Graph.NumCommittees() {
			s.Committees = append(s.Committees, &Committee{Status: ledger.Status{State: ledger.Ready}})
		}
		if left, known := s.TimeLeft(); !known || left != lengths*time.Minute {
			t.Errorf("%v left, want %d minutes, of\n%s", left, lengths, text)
		}
	}
}

func TestTimeLeftGoesByEachMembersOwnLength(t *testing.T) {
	p, err := plan.Parse("plan.yaml", []byte("members: [a, b, c, d]\ncommittees: {combinations: 2}\ncommand: 'true'"))
	if err != nil {
		t.Fatal(err)
	}
	now, waits := time.Unix(1e9, 0), &Committee{Status: ledger.Status{State: ledger.Ready}}
	done := &Committee{Status: ledger.Status{State: ledger.Succeeded}}
	took := func(d time.Duration) *Committee {
		return &Committee{done.Status, []History{{Attempt: ledger.Attempt{Outcome: result.Succeeded, Took: d}}}}
	}
	runs := &Committee{Status: ledger.Status{State: ledger.Running, Since: now.Add(-4 * time.Minute)}}
	slow, fast := ledger.Work{Took: 4 * time.Minute, Attempts: 1}, ledger.Work{Took: time.Minute, Attempts: 1}
	for name, s := range map[string]*Snapshot{
		"listed":   {Committees: []*Committee{took(4 * time.Minute), waits, waits, waits, waits, took(time.Minute)}},
		"overlong": {Committees: []*Committee{runs, waits, waits, waits, waits, took(time.Minute)}},
		"unlisted": {
			Committees: []*Committee{done, waits, waits, waits, waits, done},
			unlisted:   work{ledger.Work{Took: 5 * time.Minute, Attempts: 2}, []ledger.Work{slow, slow, fast, fast}},
		},
	} {
		s.Plan, s.Taken = p, now
		if left, known := s.TimeLeft(); !known || left != 8*time.Minute {
			t.Errorf("%s: %v left", name, left)
		}
	}
}
