package agent

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/fleet"
	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/report"
)

// Summary is where the committees of a process's members stand at its end,
// earlier runs included. For a plan that repeats, it covers the current period.
type Summary struct {
	Plan      string `json:"plan"`
	Succeeded int    `json:"succeeded"`
	Failed    int    `json:"failed"`
	Skipped   int    `json:"skipped"`
	Remaining int    `json:"remaining"` // not settled, because the work was cut short

	Seconds  float64          `json:"seconds"` // that this process worked
	Logs     string           `json:"logs"`
	Failures *report.Failures `json:"failures,omitempty"`

	sample *sample
}

// sample is the end of one failed command's output, which often explains them all.
type sample struct{ committee, member, output string }

func (a *Agent) summarize(took time.Duration) (Summary, error) {
	p, local := a.current()
	t := a.fleet.Tally()
	s := Summary{
		Plan: p.Name, Succeeded: t.Succeeded, Failed: t.Failed, Skipped: t.Skipped, Remaining: t.Running + t.Waiting,
		Seconds: took.Round(time.Millisecond).Seconds(), Logs: a.LogDir(),
	}
	if t.Failed+t.Skipped == 0 {
		return s, nil
	}
	snapshot, err := a.fleet.Snapshot()
	if err != nil {
		return s, err
	}
	g := snapshot.Plan.Graph
	failures := report.GroupFailures(g, func(c hypergraph.CommitteeID) report.Verdict {
		if !slices.ContainsFunc(g.MembersOf(c), func(m hypergraph.MemberID) bool { return local.has(g.MemberName(m)) }) {
			return report.Verdict{Outcome: report.Open}
		}
		verdict, part := verdictOf(snapshot.Committees[c])
		if part != nil && s.sample == nil && strings.TrimSpace(part.Output) != "" {
			s.sample = &sample{g.CommitteeName(c), part.Member, part.Output}
		}
		return verdict
	})
	s.Failures = &failures
	return s, nil
}

// verdictOf also returns the part that is to blame for a failure, if one is known.
func verdictOf(c fleet.Committee) (report.Verdict, *journal.Record) {
	switch c.State {
	case fleet.Succeeded:
		return report.Verdict{Outcome: report.Succeeded}, nil
	case fleet.Skipped:
		return report.Verdict{Outcome: report.Skipped, Cause: c.Member + ": " + string(c.Cause)}, nil
	case fleet.Failed:
		if len(c.Attempts) > 0 {
			last := c.Attempts[len(c.Attempts)-1]
			for _, part := range last.Parts {
				if part.Outcome == last.Outcome {
					return report.Verdict{Outcome: report.Failed, Cause: part.Member + ": " + part.Cause}, part
				}
			}
		}
		return report.Verdict{Outcome: report.Failed, Cause: string(c.Cause)}, nil
	}
	return report.Verdict{Outcome: report.Open}, nil
}

// WriteText writes the summary for a person.
func (s Summary) WriteText(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %d succeeded, %d failed, %d skipped", report.Printable(s.Plan), s.Succeeded, s.Failed, s.Skipped)
	if s.Remaining > 0 {
		fmt.Fprintf(&b, ", %d still to do", s.Remaining)
	}
	fmt.Fprintf(&b, " after %v\n", time.Duration(s.Seconds*float64(time.Second)).Round(100*time.Millisecond))
	if s.Failures != nil {
		b.WriteByte('\n')
		if err := report.WriteFailures(&b, *s.Failures); err != nil {
			return err
		}
		b.WriteByte('\n')
	}
	if s.sample != nil {
		fmt.Fprintf(&b, "The output of %s in %s ended:\n", report.Printable(s.sample.member), report.Printable(s.sample.committee))
		lines := strings.Split(strings.TrimSpace(s.sample.output), "\n")
		for _, line := range lines[max(0, len(lines)-5):] {
			fmt.Fprintf(&b, "  %s\n", report.Printable(line))
		}
		b.WriteByte('\n')
	}
	fmt.Fprintf(&b, "Logs are in %s\n", report.Printable(s.Logs))
	if s.Failed+s.Skipped+s.Remaining > 0 {
		b.WriteString("Running the plan again does only what has not succeeded.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}
