package sim

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/convene-go/convene/internal/text/phrase"
)

// shownNames is how many of the starved a text names.
const shownNames = 8

// WriteText writes reports side by side. They must differ only in their policy.
func WriteText(w io.Writer, reports []*Report) error {
	first := reports[0]
	var b strings.Builder
	medium := "daemon " + first.Daemon
	if first.Network != nil {
		medium = "network with delay " + first.Network.Delay.String()
	}
	fmt.Fprintf(&b, "members %d, committees %d, %s, seed %d, think %v, meet %v\n\n",
		first.Members, first.Committees, medium, first.Seed, first.Think, first.Meet)

	table := tabwriter.NewWriter(&b, 0, 0, 3, ' ', 0)
	for _, row := range rows(reports) {
		fmt.Fprint(table, row.label)
		for _, r := range reports {
			fmt.Fprint(table, "\t", row.cell(r))
		}
		fmt.Fprintln(table)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	b.WriteString("\nTimes are in rounds, and a round counts as 1ms.\n")
	for _, r := range reports {
		for _, remark := range r.remarks() {
			fmt.Fprintf(&b, "%s: %s\n", r.Policy, remark)
		}
	}
	if slices.ContainsFunc(reports, func(r *Report) bool { return r.StarvedCommittees.Count+r.StarvedMembers.Count > 0 }) {
		b.WriteString("A longer run (--for) tells starving from a long wait.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

type row struct {
	label string
	cell  func(*Report) string
}

func rows(reports []*Report) []row {
	once := reports[0].Once != nil
	list := []row{{"policy", func(r *Report) string { return r.Policy }}}
	if once {
		list = append(list, row{"makespan", (*Report).makespan}, row{"busiest member's work", func(r *Report) string { return span(r.Once.Load) }})
	} else {
		list = append(list, row{"simulated", func(r *Report) string { return span(r.Rounds) }})
	}
	list = append(list,
		row{"meetings", func(r *Report) string { return fmt.Sprint(r.Meetings) }},
		row{"violations", func(r *Report) string { return fmt.Sprint(r.Violations) }},
		row{"concurrency, mean", func(r *Report) string { return fmt.Sprintf("%.2f", r.Concurrency.Mean) }},
		row{"concurrency, peak", func(r *Report) string { return fmt.Sprint(r.Concurrency.Peak) }},
		row{"utilisation", func(r *Report) string { return fmt.Sprintf("%.1f%%", 100*r.Utilisation) }},
		row{"wait, median", func(r *Report) string { return span(r.Waiting.Median) }},
		row{"wait, 99th percentile", func(r *Report) string { return span(r.Waiting.P99) }},
		row{"wait, worst", (*Report).worstWait},
	)
	if !once {
		list = append(list,
			row{"starved members", func(r *Report) string { return fmt.Sprint(r.StarvedMembers.Count) }},
			row{"starved committees", func(r *Report) string { return fmt.Sprint(r.StarvedCommittees.Count) }},
		)
	}
	if reports[0].Network != nil {
		return append(list, networkRows(once)...)
	}
	var faults []Recovery // a run that ends early sees fewer
	for _, r := range reports {
		if len(r.Recoveries) > len(faults) {
			faults = r.Recoveries
		}
	}
	for i, fault := range faults {
		list = append(list, row{"fault at " + fault.Round.Text() + ": one token after", func(r *Report) string { return r.tokenSingle(i) }})
	}
	return append(list, row{"actions", func(r *Report) string { return fmt.Sprint(r.Actions) }})
}

func networkRows(once bool) (list []row) {
	if !once {
		list = append(list, row{"committee's gap, worst", func(r *Report) string { return span(r.Network.WorstGap) }})
	}
	return append(list,
		row{"faults", func(r *Report) string { return fmt.Sprint(r.Network.Faults) }},
		row{"in doubt or broken", func(r *Report) string { return fmt.Sprint(r.Network.Lost) }},
		row{"frames", func(r *Report) string { return fmt.Sprint(r.Network.Frames) }},
		row{"frames per meeting", func(r *Report) string {
			if r.Meetings == 0 {
				return "-"
			}
			return fmt.Sprintf("%.1f", float64(r.Network.Frames)/float64(r.Meetings))
		}},
	)
}

// span writes a time in rounds and, if it is long, as a duration too.
func span(r Rounds) string {
	rounds := strconv.FormatInt(int64(r), 10)
	if r.Text() == rounds {
		return rounds
	}
	return rounds + " (" + (r - r%1000).Clock() + ")"
}

func (r *Report) makespan() string {
	if r.Once.Makespan == nil {
		return "unknown"
	}
	return span(*r.Once.Makespan)
}

func (r *Report) worstWait() string {
	if r.Waiting.WorstOpen {
		return "at least " + span(r.Waiting.Worst)
	}
	return span(r.Waiting.Worst)
}

func (r *Report) tokenSingle(fault int) string {
	switch {
	case fault >= len(r.Recoveries):
		return "-"
	case r.Recoveries[fault].TokenSingle == nil:
		return "unknown"
	}
	return span(*r.Recoveries[fault].TokenSingle)
}

func (r *Report) remarks() (list []string) {
	if r.Interrupted {
		list = append(list, "interrupted after "+span(r.Rounds))
	}
	if r.Once != nil && r.Once.Unfinished > 0 {
		list = append(list, fmt.Sprintf("%d of %d committees were unfinished after %s", r.Once.Unfinished, r.Committees, span(r.Rounds)))
	}
	if r.StarvedMembers.Count > 0 {
		list = append(list, "members that waited through the second half: "+r.StarvedMembers.text())
	}
	if r.StarvedCommittees.Count > 0 {
		list = append(list, "committees that did not meet in the second half: "+r.StarvedCommittees.text())
	}
	for _, v := range r.FirstViolations {
		list = append(list, fmt.Sprintf("VIOLATION of %s in round %d: %s", v.Property, v.Round, v.Detail))
	}
	if r.Violations > 0 && r.Replay != "" {
		list = append(list, "replay it with: "+r.Replay)
	}
	return list
}

func (n Names) text() string {
	shown := make([]string, min(len(n.Names), shownNames))
	for i := range shown {
		shown[i] = fmt.Sprintf("%.60s", n.Names[i])
	}
	return phrase.SomeOf(shown, n.Count)
}
