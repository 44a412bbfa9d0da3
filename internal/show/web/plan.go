package web

import (
	"io"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/show/report"
)

// WriteReport writes the page as one file, with a snapshot's results inside.
func WriteReport(w io.Writer, s *control.Snapshot, r *report.Report) error {
	v := view{s, r}
	p := v.page("report")
	p.Plan.Details = v.details(maxDetailBytes)
	return p.writeHTML(w)
}

// planData is a plan's state. Its times are Unix seconds, and its looks those of looks.js.
type planData struct {
	Taken float64 `json:"taken"`
	Live  bool    `json:"live"`
	outlook
	Units    int           `json:"units"`  // the jobs that a member may have at once
	States   []string      `json:"states"` // by committee
	Members  []memberState `json:"members"`
	Attempts []bar         `json:"attempts"` // in order of their start
	Numbers  []number      `json:"numbers"`
	Groups   []group       `json:"groups"`
	Details  *details      `json:"details,omitempty"` // a live page asks for one at a time
}

type memberState struct {
	Look  string        `json:"look"`
	Phase control.Phase `json:"phase"`
	Token bool          `json:"token,omitempty"`
}

type number struct {
	Name     string       `json:"name"`
	Median   float64      `json:"median"`
	Readings [][4]float64 `json:"samples"` // committee, member, value, and -1 or 1 for an outlier
}

// group is one of a plan's groups. Those of a kind follow each other.
type group struct {
	Kind    string                `json:"kind"`
	Name    string                `json:"name"`
	Members []hypergraph.MemberID `json:"members"`
}

// view is a snapshot with its report.
type view struct {
	snapshot *control.Snapshot
	report   *report.Report
}

func (v view) page(mode string) *page {
	s, g := v.snapshot, v.snapshot.Plan.Graph
	p := newPage(mode, s.Plan.Name, s.Plan.Policy.String(), g)
	p.Plan = &planData{
		Taken: unix(s.Taken), Live: s.Live, outlook: v.outlook(), Units: s.Plan.Limits.MemberUnits(), Attempts: []bar{}, Groups: v.groups(),
		States: make([]string, len(s.Committees)), Members: make([]memberState, len(s.Members)), Numbers: make([]number, len(v.report.Numbers)),
	}
	for c, committee := range v.report.Committees {
		p.Plan.States[c], p.Plan.Attempts = committee.State, v.appendBars(p.Plan.Attempts, c)
	}
	sortBars(p.Plan.Attempts)
	for m, a := range s.Members {
		p.Plan.Members[m] = stateOf(a)
	}
	for i, n := range v.report.Numbers {
		p.Plan.Numbers[i] = v.number(n, func(hypergraph.CommitteeID) bool { return true })
	}
	return p
}

func (v view) groups() []group {
	groups := []group{}
	for _, kind := range v.snapshot.Plan.Groups {
		for _, set := range kind.Sets {
			groups = append(groups, group{kind.Name, set.Name, set.Members})
		}
	}
	return groups
}

func unix(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

func stateOf(a control.Activity) memberState { return memberState{memberLook(a), a.Phase, a.Token} }

func memberLook(a control.Activity) string {
	switch {
	case a.Phase == control.Meeting, a.Phase == control.Paused, a.Phase == control.Absent, a.Phase == control.Unreachable:
		return string(a.Phase)
	case a.Reserved != "":
		return "reserved"
	case a.Phase == control.Calling, a.Phase == control.Queued, a.Phase == control.Checking:
		return "calling"
	}
	return "idle"
}

var signs = map[report.Side]float64{report.Low: -1, report.High: 1}

// number has the samples of the wanted committees.
func (v view) number(n report.Number, wanted func(hypergraph.CommitteeID) bool) number {
	samples := [][4]float64{}
	for _, s := range n.Readings {
		if wanted(s.ID) {
			m, _ := v.snapshot.Plan.Graph.FindMember(s.Member)
			samples = append(samples, [4]float64{float64(s.ID), float64(m), s.Value, signs[s.Side]})
		}
	}
	return number{n.Name, n.Median, samples}
}
