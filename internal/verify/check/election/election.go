// Package election checks both results of Anderson's report: that the program in
// package elect is right, and that no such program exists if every smaller
// election must have a winner.
package election

import (
	"context"
	"fmt"
	"strings"

	"github.com/convene-go/convene/internal/verify/check"
	"github.com/convene-go/convene/internal/verify/check/search"
	"github.com/convene-go/convene/internal/verify/spec"
)

// The properties.
const (
	Integrity     spec.Property = "integrity"     // whoever runs, exactly one of them is elected
	Equity        spec.Property = "equity"        // and each of them can be
	Impossibility spec.Property = "impossibility" // no decision rule copes with every combination of winners
	Control       spec.Property = "control"       // but one does if a process need never win
)

// The numbers of processes that can be checked. The impossibility has (N−1)^N
// constraints, and is left out above MaxImpossibility.
const (
	MinProcesses     = 3
	MaxProcesses     = 10
	MaxImpossibility = 6
)

// Check decides the properties for n processes. It returns an error only if n is
// out of range. The budget of states is for all the subsets together.
func Check(ctx context.Context, n int, options search.Options) (*check.Report, error) {
	if n < MinProcesses || n > MaxProcesses {
		return nil, fmt.Errorf("an election among %d cannot be checked: choose from %d to %d", n, MinProcesses, MaxProcesses)
	}
	r := check.NewReport(fmt.Sprintf("Anderson's election among %d, for each of the %d sets of runners", n, 1<<n-1))
	checkProgram(ctx, r, newProgram(n, false), options)
	if n <= MaxImpossibility {
		checkImpossibility(ctx, r, n)
	} else {
		r.Notes = append(r.Notes, fmt.Sprintf("The impossibility is searched for up to %d processes.", MaxImpossibility))
	}
	return r, nil
}

func checkProgram(ctx context.Context, r *check.Report, p *program, options search.Options) {
	integrity, equity := search.Holds, search.Holds
	budget := options.MaxStates
	for p.runners = 1; p.runners < 1<<p.n && r.Stopped == ""; p.runners++ {
		if budget > 0 {
			options.MaxStates = budget - r.States
			if options.MaxStates == 0 {
				r.Stopped = search.ErrStates.Error()
				break
			}
		}
		result := search.Run(ctx, p, []search.Property{{Never: notOneWinner}}, options)
		r.States, r.Steps, r.Bytes = r.States+result.States, r.Steps+result.Steps, max(r.Bytes, result.Bytes)
		if f := result.Findings[0]; f.Verdict == search.Fails && integrity != search.Fails {
			integrity = search.Fails
			var turns []string
			for _, link := range f.Stem[:len(f.Stem)-1] {
				turns = append(turns, fmt.Sprint(p.mover(link)))
			}
			r.Notes = append(r.Notes, "Not exactly one is elected if the processes step in the order "+strings.Join(turns, " ")+".")
		}
		if result.Stopped != nil {
			r.Stopped = result.Stopped.Error()
		} else if losers := p.runners &^ result.Seen; losers != 0 && equity != search.Fails {
			equity = search.Fails
			r.Notes = append(r.Notes, fmt.Sprintf("Among the runners %v, %v cannot win.", p.list(p.runners), p.list(losers)))
		}
	}
	r.Add(Integrity, true, unlessStopped(r, integrity))
	r.Add(Equity, true, unlessStopped(r, equity))
}

func unlessStopped(r *check.Report, v search.Verdict) search.Verdict {
	if v == search.Holds && r.Stopped != "" {
		return search.Unknown
	}
	return v
}

func checkImpossibility(ctx context.Context, r *check.Report, n int) {
	p := newProblem(n)
	decide := func(property spec.Property, mustWin int, solvable bool) search.Verdict {
		verdict := search.Fails
		if rule, err := p.solve(ctx, mustWin); err != nil {
			verdict, r.Stopped = search.Unknown, err.Error()
		} else if (rule != nil) == solvable {
			verdict = search.Holds
		}
		r.Add(property, true, verdict)
		return verdict
	}
	if decide(Impossibility, n, false) == search.Holds {
		r.Notes = append(r.Notes, fmt.Sprintf("No rule of %d decisions elects exactly one in all %s outcomes and lets everybody win.",
			p.unknowns, check.Count(int64(len(p.outcomes)))))
	}
	if decide(Control, n-1, true) == search.Holds {
		r.Notes = append(r.Notes, fmt.Sprintf("The control, in which process %d need never win, has such a rule.", n-1))
	}
}
