package web

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/show/status"
)

// changes bring a live page up to date: see Plan.apply in plan.js.
type changes struct {
	Version  string   `json:"version"`
	Title    string   `json:"title"`
	Policy   string   `json:"policy"`
	Taken    float64  `json:"taken"`
	Live     bool     `json:"live"`
	Summary  string   `json:"summary"`
	Standing standing `json:"standing"`
	Units    int      `json:"units"`

	// The committees that changed come whole: their attempts and samples replace the page's.
	Changed  []int    `json:"changed,omitempty"`
	States   []string `json:"states,omitempty"` // in the order of Changed
	Attempts []bar    `json:"attempts,omitempty"`
	Numbers  []number `json:"numbers,omitempty"` // those with such samples, or another median

	Members  map[int]memberState `json:"members,omitempty"`
	Names    []string            `json:"names,omitzero"`    // of all numbers, if any came or went
	Findings []finding           `json:"findings,omitzero"` // all, if any changed
	Limits   []status.Limit      `json:"limits,omitzero"`   // likewise
	Verdict  *verdictData        `json:"verdict,omitempty"` // likewise
}

func (e *edition) version() string { return fmt.Sprint(e.series, "-", e.revision) }

// parseVersion accepts the versions of this edition and of those that led to it.
func (e *edition) parseVersion(version string) (r revision, known bool) {
	series, count, _ := strings.Cut(version, "-")
	n, err := strconv.ParseUint(count, 10, 32)
	return revision(n), err == nil && series == e.series && revision(n) <= e.revision
}

// whole is for a browser that has nothing to build on.
func (e *edition) whole() *page {
	p := e.page("live")
	p.Version = e.version()
	return p
}

func (e *edition) changesSince(since revision) *changes {
	s := e.snapshot
	out := &changes{
		Version: e.version(), Title: s.Plan.Name, Policy: s.Plan.Policy.String(),
		Taken: unix(s.Taken), Live: s.Live, Summary: e.overall.Summary, Standing: e.overall.Standing,
		Units: s.Plan.Limits.MemberUnits(), Members: map[int]memberState{},
	}
	for c, at := range e.changed.committees {
		if at > since {
			out.Changed, out.States = append(out.Changed, c), append(out.States, e.report.Committees[c].State)
			out.Attempts = e.appendBars(out.Attempts, c)
		}
	}
	sortBars(out.Attempts) // so that the page adds to the ends of its lanes
	for _, n := range e.report.Numbers {
		part := e.number(n, func(c hypergraph.CommitteeID) bool { return e.changed.committees[c] > since })
		if len(part.Readings) > 0 || e.changed.medians[n.Name] > since {
			out.Numbers = append(out.Numbers, part)
		}
	}
	for m, at := range e.changed.members {
		if at > since {
			out.Members[m] = stateOf(s.Members[m])
		}
	}
	if e.changed.names > since {
		out.Names = e.numberNames()
	}
	if e.changed.findings > since {
		out.Findings = e.overall.Findings
	}
	if e.changed.limits > since {
		out.Limits = e.overall.Limits
	}
	if e.changed.verdict > since {
		out.Verdict = &e.overall.Verdict
	}
	return out
}
