package summary

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/text/phrase"
)

// Preview is what a process would do.
type Preview struct {
	Plan      string `json:"plan"`
	Policy    string `json:"policy"`
	Dir       string `json:"dir"`
	Succeeded int    `json:"succeeded"` // already, and so left out of Committees
	// Via leads to so many Hosts, each of which gets the Files. Without it, jobs run on this machine.
	Via   []string `json:"via,omitempty"`
	Hosts int      `json:"hosts,omitempty"`
	Files []string `json:"files,omitempty"`
	// Steps go by position in a committee; the last covers all further ones.
	Steps      []Step    `json:"steps"`
	Committees []Pending `json:"committees"`
}

// Step says who runs what.
type Step struct {
	Who     string   `json:"who"`
	Command []string `json:"command"`
}

// Pending is a committee that would meet.
type Pending struct {
	Name    string            `json:"name"`
	Members []string          `json:"members"`
	Attrs   map[string]string `json:"attributes,omitempty"`
}

// Ahead lists what a process that serves some members would do, going on from a snapshot.
func Ahead(snapshot *control.Snapshot, serves func(member string) bool, fresh bool) Preview {
	p, g := snapshot.Plan, snapshot.Plan.Graph
	preview := Preview{Plan: p.Name, Policy: p.Policy.String(), Dir: p.Dir, Steps: stepsOf(p), Committees: []Pending{}}
	if p.Via != nil {
		preview.Via, preview.Hosts, preview.Files = p.Via, len(p.ViaHosts()), p.Files
	}
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		switch committee := g.Committee(c); {
		case !slices.ContainsFunc(committee.Members, serves):
		case snapshot.Committees[c].State == ledger.Succeeded && !fresh:
			preview.Succeeded++
		default:
			preview.Committees = append(preview.Committees, Pending(committee))
		}
	}
	return preview
}

func stepsOf(p *plan.Plan) []Step {
	if len(p.Roles) == 0 {
		who := map[plan.RunOn]string{plan.RunOnAll: "every member", plan.RunOnFirst: "the first member", plan.RunOnElected: "one elected member"}
		return []Step{{who[p.RunOn], p.Command}}
	}
	steps := make([]Step, len(p.Roles))
	for i, role := range p.Roles {
		steps[i] = Step{fmt.Sprintf("member %d (%s)", i+1, role.Name), role.Command}
	}
	return steps
}

// WriteText writes the preview for a person.
func (p Preview) WriteText(w io.Writer) error {
	b := bufio.NewWriter(w)
	line := func(format string, args ...any) { fmt.Fprintln(b, phrase.Printable(fmt.Sprintf(format, args...))) }
	for _, c := range p.Committees {
		line("%s: %s", c.Name, strings.Join(c.Members, " "))
	}
	if len(p.Committees) > 0 {
		line("")
	}
	line("%s: %d to run and %d succeeded earlier; policy %s; in %s", p.Plan, len(p.Committees), p.Succeeded, p.Policy, p.Dir)
	if p.Via != nil {
		line("on %s, via %s", phrase.Count(p.Hosts, "host"), asTyped(p.Via))
		line("files that go there: %s", cmp.Or(phrase.Command(p.Files), "none"))
	}
	for _, step := range p.Steps {
		if step.Command == nil {
			line("%s runs nothing", step.Who)
			continue
		}
		line("%s runs:", step.Who)
		for text := range strings.SplitSeq(asTyped(step.Command), "\n") {
			line("  %s", text)
		}
	}
	return b.Flush()
}

// asTyped returns a command as one would give it to a shell.
func asTyped(command []string) string {
	if len(command) == 3 && command[0] == "sh" && command[1] == "-c" {
		return strings.TrimSpace(command[2])
	}
	return phrase.Command(command)
}
