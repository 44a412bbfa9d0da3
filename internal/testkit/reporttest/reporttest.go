// Package reporttest makes up fleets' results, for tests of what shows them.
package reporttest

import (
	"slices"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Start is when the first meeting begins.
var Start = time.Date(2030, time.March, 4, 10, 0, 0, 0, time.UTC)

// AwkwardNames would do harm if a shell, a path, a page or a spreadsheet took them for more than text.
var AwkwardNames = []string{"$(touch x)", "../x", "<script>", "=1+1", `</script><img src=x onerror="document.title='ran'">`, "{{data}}"}

// The usual results. Running is that of a job that has not ended.
var (
	Success = result.Result{Outcome: result.Succeeded, Output: "connected\nall good"}
	Failure = result.Result{Outcome: result.Failed, Step: "command", Exit: 3, Cause: "exit status 3", Output: "connecting\nno route to host"}
	Running = result.Result{}
)

// Measured is a success that wrote a number.
func Measured(name string, value float64) result.Result {
	return result.Result{Outcome: result.Succeeded, Numbers: map[string]float64{name: value}}
}

// Snapshot gives each committee one attempt for each result that attempts returns,
// run by its first member as early as all its members are free.
func Snapshot(g *hypergraph.Graph, attempts func(members []string) []result.Result) *control.Snapshot {
	s := &control.Snapshot{Plan: &plan.Plan{Name: "burn-in", Graph: g}, Taken: Start}
	free := slices.Repeat([]time.Time{Start}, g.NumMembers())
	for _, name := range g.Members() {
		s.Members = append(s.Members, control.Activity{Member: name, Phase: control.Stopped})
	}
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		named, committee := g.Committee(c), control.Committee{Status: ledger.Status{State: ledger.Ready}}
		for i, part := range attempts(named.Members) {
			h := control.History{Attempt: ledger.Attempt{Meeting: uint64(c), Outcome: part.Outcome, Took: time.Duration(10+c%7) * time.Second}, Number: i + 1}
			for _, m := range g.MembersOf(c) {
				h.Began = later(h.Began, free[m])
			}
			end := h.Began.Add(h.Took)
			for _, m := range g.MembersOf(c) {
				free[m] = end
				if part.Outcome == "" {
					s.Members[m] = control.Activity{Member: g.MemberName(m), Phase: control.Meeting, Since: h.Began, Committee: named.Name, Attempt: h.Number}
				}
			}
			h.Ended, s.Taken = end, later(s.Taken, end)
			switch part.Outcome {
			case "":
				committee.State, h.Ended, s.Live = ledger.Running, time.Time{}, true
			case result.Succeeded:
				committee.State = ledger.Succeeded
			default:
				committee.State, committee.Failures = ledger.Failed, committee.Failures+1
			}
			h.Parts = []*result.Record{{Key: result.Key{Member: named.Members[0]}, Number: h.Number, Began: h.Began, Ended: h.Ended, Result: part}}
			committee.Attempts = append(committee.Attempts, h)
		}
		s.Committees = append(s.Committees, &committee)
		*map[ledger.State]*int{
			ledger.Ready: &s.Tally.Waiting, ledger.Running: &s.Tally.Running, ledger.Succeeded: &s.Tally.Succeeded, ledger.Failed: &s.Tally.Failed,
		}[committee.State]++
	}
	return s
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
