package web

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/show/report"
	"github.com/convene-go/convene/internal/show/status"
)

const (
	maxDetailBytes = 8 << 20 // of explanations and output, in a report's file
	recordedLines  = 20      // the most that a record keeps of a job's output
)

type detail struct {
	Why      []string  `json:"why"`
	Since    []float64 `json:"since"` // for each sentence, the time whose age it gives, or 0
	Attempts []attempt `json:"attempts,omitzero"`
}

type attempt struct {
	report.Attempt
	Jobs []job `json:"jobs"`
}

type job struct {
	report.Job
	Cut bool `json:"cut,omitempty"` // Output is as long as a record allows, so the log may have more
}

type details struct {
	Member    map[int]json.RawMessage `json:"member"`
	Committee map[int]json.RawMessage `json:"committee"`
}

func (v view) member(m hypergraph.MemberID) detail { return explain(status.WhyMember(v.snapshot, m)) }

func (v view) committee(c hypergraph.CommitteeID) detail {
	d := explain(status.WhyCommittee(v.snapshot, c))
	d.Attempts = []attempt{}
	for _, a := range v.report.Committees[c].Attempts {
		jobs := make([]job, len(a.Jobs))
		for i, j := range a.Jobs {
			cut := strings.Count(j.Output, "\n")+1 >= recordedLines || strings.HasPrefix(j.Output, "…")
			j.Output = report.Lines(j.Output)
			jobs[i] = job{j, cut}
		}
		d.Attempts = append(d.Attempts, attempt{a, jobs})
	}
	return d
}

func explain(e status.Explanation) detail {
	d := detail{Why: make([]string, len(e.Reasons)), Since: make([]float64, len(e.Reasons))}
	for i, reason := range e.Reasons {
		if d.Why[i] = reason.Text; !reason.Since.IsZero() {
			d.Since[i] = float64(reason.Since.Unix())
		}
	}
	return d
}

// details returns as many as fit in the budget: the members', then those of the
// committees that a reader is likeliest to ask about.
func (v view) details(budget int) *details {
	all := &details{map[int]json.RawMessage{}, map[int]json.RawMessage{}}
	keep := func(into map[int]json.RawMessage, i int, d detail) {
		if text, err := json.Marshal(d); err == nil {
			into[i], budget = text, budget-len(text)
		}
	}
	for m := 0; m < len(v.snapshot.Members) && budget > 0; m++ {
		keep(all.Member, m, v.member(hypergraph.MemberID(m)))
	}
	outlying := map[int]bool{}
	for _, n := range v.report.Numbers {
		for _, s := range n.Outliers {
			outlying[int(s.ID)] = true
		}
	}
	var ranks [3][]int
	for c, committee := range v.report.Committees {
		rank := 2
		if state := v.snapshot.Committees[c].State; state == ledger.Failed {
			rank = 0
		} else if state == ledger.Running || state == ledger.Skipped || outlying[c] || len(committee.Attempts) > 1 {
			rank = 1
		}
		ranks[rank] = append(ranks[rank], c)
	}
	for _, c := range slices.Concat(ranks[:]...) {
		if budget <= 0 {
			break
		}
		keep(all.Committee, c, v.committee(hypergraph.CommitteeID(c)))
	}
	return all
}
