package web

import (
	"fmt"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/show/status"
	"github.com/convene-go/convene/internal/text/phrase"
)

// outlook is what the page says of a plan as a whole.
type outlook struct {
	Summary  string         `json:"summary"`
	Standing standing       `json:"standing"`
	Findings []finding      `json:"findings"`
	Limits   []status.Limit `json:"limits"`
	Verdict  verdictData    `json:"verdict,omitzero"`
}

// standing is the look of the summary.
type standing string

const (
	unstarted standing = "unstarted"
	working   standing = "working"
	held      standing = "held"    // it runs, and starts no job for now
	stopped   standing = "stopped" // with work left
	finished  standing = "finished"
)

type finding struct {
	Text   string              `json:"text"`
	Member hypergraph.MemberID `json:"member"`           // or -1
	Remark bool                `json:"remark,omitempty"` // nothing is amiss
}

func (v view) outlook() outlook {
	st := status.Of(v.snapshot)
	o := outlook{Findings: []finding{}, Limits: st.Limits, Verdict: v.verdict()}
	o.Standing, o.Summary = v.standing(st)
	if st.Overdue > 0 && o.Standing != unstarted {
		o.Summary += fmt.Sprintf(", %d overdue", st.Overdue)
	}
	for _, text := range v.remarks(st, o.Standing) {
		o.Findings = append(o.Findings, finding{text, -1, true})
	}
	if o.Standing == unstarted { // so results that are lacking are no news
		return o
	}
	for _, f := range v.report.Findings() {
		o.Findings = append(o.Findings, finding{Text: f.Text, Member: v.findMember(f.Member)})
	}
	return o
}

// findMember returns -1 for no member.
func (v view) findMember(name string) hypergraph.MemberID {
	if m, ok := v.snapshot.Plan.Graph.FindMember(name); ok {
		return m
	}
	return -1
}

func (v view) standing(st *status.Status) (standing, string) {
	s := v.snapshot
	blank := !s.Live && !s.Recorded && st.Waiting == st.Committees
	switch {
	case blank && len(st.Problems) > 0:
		return unstarted, "nobody answers"
	case blank:
		return unstarted, "not started"
	case st.Halted:
		return stopped, "halted by max_failures"
	case s.Stopped() && st.Running == 0 && st.Settled()-st.Skipped < st.Committees:
		return stopped, "stopped by --stop-after"
	case st.Finished:
		return finished, "finished"
	case !s.Live && s.Plan.Schedule.Every == 0:
		return stopped, "stopped before its end"
	case !s.Live:
		return stopped, "not running"
	case len(st.Draining) == len(st.Members):
		return held, "draining"
	case len(st.Paused) == len(st.Members):
		return held, "paused"
	case st.Running+st.Waiting == 0 && s.Plan.Schedule.Every > 0:
		return finished, "done for this period"
	case !st.WindowOpens.IsZero():
		return held, "outside its window"
	case st.SecondsLeft != nil && *st.SecondsLeft >= 1:
		return working, fmt.Sprintf("about %v left", time.Duration(*st.SecondsLeft*float64(time.Second)).Round(time.Second))
	}
	return working, "running"
}

// remarks say why jobs do not start. They give no ages, which would change with every poll.
func (v view) remarks(st *status.Status, at standing) (texts []string) {
	s := v.snapshot
	switch {
	case at == unstarted:
		texts = append([]string{"Nothing has run here. If the plan ran on other hosts, or with --state, its results are there."}, st.Problems...)
	case at == stopped && !s.Halt.On && st.Waiting > 0:
		texts = []string{fmt.Sprintf("Nothing runs the plan now, with %s still to do. A rerun goes on from here.", phrase.Count(st.Waiting, "committee"))}
	}
	switch {
	case st.Finished, len(st.Paused) == 0:
	case len(st.Paused) == len(st.Members):
		texts = append(texts, "Everybody is paused: no job starts until you run: "+s.Hint("resume"))
	default:
		texts = append(texts, fmt.Sprintf("Paused until 'convene resume': %s.", phrase.Names(st.Paused)))
	}
	if w := s.Plan.Schedule.Window; !st.WindowOpens.IsZero() && st.Waiting > 0 {
		opens := st.WindowOpens.In(w.Zone).Format("Mon 2 Jan at 15:04 MST")
		texts = append(texts, fmt.Sprintf("It is outside the window (%s): no job starts until %s.", w, opens))
	}
	return texts
}
