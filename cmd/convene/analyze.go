package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/matching"
)

func analyzeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "analyze FILE",
		GroupID: groupStudy,
		Short:   "Compute how many meetings are sure to run at once, with and without fairness",
		Long: `Analyze computes the degree of fair concurrency. Let every member call and no
meeting end: how few meetings can be running when no more can start? It answers
for the policies concurrent, member-fair and committee-fair, and shows such a
state for each. These are worst cases; 'convene simulate' gives typical ones.

The problem is NP-hard. A number that is not settled within --timeout is given
as proved lower and upper bounds, and the exit status is 3. In JSON it is then
null, and its bounds are under "bounds".

Each connected part has its own token, so the parts' meetings are added up.
Committees with the same members count as one.

` + inputHelp,
		Example: "  convene analyze pairs:16\n  convene analyze plan.yaml --timeout 1m --json",
		Args:    takes(1, 1),
	}
	in, asJSON := inputFlags(cmd), jsonFlag(cmd)
	timeout := cmd.Flags().Duration("timeout", 10*time.Second, "settle for bounds after this long")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *timeout <= 0 {
			return errors.New("--timeout must be more than zero, such as 30s")
		}
		g, err := in.load(cmd, args[0])
		if err != nil {
			return err
		}
		interruptible, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
		defer stop()
		ctx, cancel := context.WithTimeout(interruptible, *timeout)
		defer cancel()
		notice := time.AfterFunc(2*time.Second, func() {
			cmd.PrintErrf("Searching for up to %v; Ctrl-C shows the bounds so far.\n", *timeout)
		})
		a := matching.Analyze(ctx, g)
		notice.Stop()

		switch err := printResult(cmd, *asJSON, newAnalysisResult(g, a), analysisResult.writeText); {
		case err != nil || a.Exact():
			return err
		case interruptible.Err() != nil:
			return &exitError{status: statusInterrupted}
		}
		return &exitError{status: statusUnknown}
	}
	return cmd
}

// analysisResult is what analyze prints. A degree that is not exact is null, so
// that no program takes a bound for it.
type analysisResult struct {
	MinMM         *int `json:"min_mm"`
	MaxMin        int  `json:"max_min"`
	MaxHEdge      int  `json:"max_hedge"`
	MinMMAMM      *int `json:"min_mm_amm"`
	MinMMAMMPrime *int `json:"min_mm_amm_prime"`

	Exact      bool                     `json:"exact"`
	Bounds     perDegree[degreeBounds]  `json:"bounds"`
	Theorem5   int                      `json:"theorem5_bound"`
	Theorem8   int                      `json:"theorem8_bound"`
	Components int                      `json:"components"`
	Meaning    string                   `json:"meaning"`
	Witnesses  perDegree[degreeWitness] `json:"witnesses"`
}

type perDegree[T any] struct {
	MinMM         T `json:"min_mm"`
	MinMMAMM      T `json:"min_mm_amm"`
	MinMMAMMPrime T `json:"min_mm_amm_prime"`
}

func eachDegree[T any](a matching.Analysis, f func(matching.Degree) T) perDegree[T] {
	return perDegree[T]{f(a.MinMM), f(a.MinMMAMM), f(a.MinMMAMMPrime)}
}

type degreeBounds struct {
	Lower int `json:"lower"`
	Upper int `json:"upper"`
}

func (b degreeBounds) String() string {
	if b.Lower == b.Upper {
		return fmt.Sprint(b.Lower)
	}
	return fmt.Sprintf("at least %d, at most %d", b.Lower, b.Upper)
}

// degreeWitness is a state in which no more meetings can start.
type degreeWitness struct {
	Meetings []witnessCommittee `json:"meetings"`
	Claims   []witnessClaim     `json:"claims"`
}

type witnessCommittee struct {
	Committee string   `json:"committee"`
	Members   []string `json:"members"`
}

type witnessClaim struct {
	Holder string `json:"holder"`
	witnessCommittee
}

func newAnalysisResult(g *hypergraph.Graph, a matching.Analysis) analysisResult {
	spell := func(id hypergraph.CommitteeID) witnessCommittee {
		c := g.Committee(id)
		return witnessCommittee{c.Name, c.Members}
	}
	exact := eachDegree(a, func(d matching.Degree) *int {
		if !d.Exact() {
			return nil
		}
		return &d.Lower
	})
	return analysisResult{
		MinMM: exact.MinMM, MinMMAMM: exact.MinMMAMM, MinMMAMMPrime: exact.MinMMAMMPrime,
		MaxMin: a.MaxMin, MaxHEdge: a.MaxHEdge, Theorem5: a.Theorem5, Theorem8: a.Theorem8,
		Exact: a.Exact(), Components: a.Components, Meaning: analysisMeaning(a),
		Bounds: eachDegree(a, func(d matching.Degree) degreeBounds { return degreeBounds{d.Lower, d.Upper} }),
		Witnesses: eachDegree(a, func(d matching.Degree) degreeWitness {
			w := degreeWitness{Claims: []witnessClaim{}}
			for _, c := range d.Meetings {
				w.Meetings = append(w.Meetings, spell(c))
			}
			for _, c := range d.Claims {
				w.Claims = append(w.Claims, witnessClaim{g.MemberName(c.Holder), spell(c.Committee)})
			}
			return w
		}),
	}
}

// analysisMeaning says in plain words what is proved.
func analysisMeaning(a matching.Analysis) string {
	meetings := fmt.Sprintf("%d meetings run", a.MinMM.Lower)
	if a.MinMM.Lower == 1 {
		meetings = "1 meeting runs"
	}
	start := "When everybody calls and meetings are long, at least " + meetings + " at once under "
	if a.Exact() && a.MinMM.Lower == a.MinMMAMMPrime.Lower {
		return start + "concurrent, member-fair and committee-fair alike: fairness costs nothing in the worst case."
	}
	text := fmt.Sprintf("%sconcurrent, %d under member-fair and %d under committee-fair", start, a.MinMMAMM.Lower, a.MinMMAMMPrime.Lower)
	if !a.Exact() {
		return text + "; the true worst cases may be higher, as the search did not finish."
	}
	return fmt.Sprintf("%s: fairness lowers the worst case by up to %d.", text, a.MinMM.Lower-a.MinMMAMMPrime.Lower)
}

func (r analysisResult) writeText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s\n\n", r.Meaning)
	fmt.Fprintf(w, "minMM\t%v\tfewest meetings under concurrent\n", r.Bounds.MinMM)
	fmt.Fprintf(w, "min(MM ∪ AMM)\t%v\tfewest under member-fair\n", r.Bounds.MinMMAMM)
	fmt.Fprintf(w, "min(MM ∪ AMM')\t%v\tfewest under committee-fair\n", r.Bounds.MinMMAMMPrime)
	fmt.Fprintf(w, "MaxMin\t%d\tlargest of the members' smallest committees\n", r.MaxMin)
	fmt.Fprintf(w, "MaxHEdge\t%d\tlargest committee\n\n", r.MaxHEdge)

	relation := "="
	if r.MinMM == nil {
		relation = "≥"
	}
	fmt.Fprintf(w, "Theorem 5: min(MM ∪ AMM)\t≥ minMM - MaxMin + 1\t%s %d\n", relation, r.Theorem5)
	fmt.Fprintf(w, "Theorem 8: min(MM ∪ AMM')\t≥ minMM - MaxHEdge + 1\t%s %d\n", relation, r.Theorem8)
	if r.Components > 1 {
		fmt.Fprintf(w, "Meetings and both bounds are sums over %d components, each with its own token.\n", r.Components)
	}

	fmt.Fprintln(w, "\nStates in which no more can start:")
	fmt.Fprintf(w, "  concurrent\t%v\n", r.Witnesses.MinMM)
	fmt.Fprintf(w, "  member-fair\t%v\n", r.Witnesses.MinMMAMM)
	fmt.Fprintf(w, "  committee-fair\t%v\n", r.Witnesses.MinMMAMMPrime)
	if !r.Exact {
		fmt.Fprintln(w, "\nNot exact: these are bounds. A longer --timeout may narrow them.")
	}
	return w.Flush()
}

func (c witnessCommittee) String() string { return "{" + firstFew(c.Members, 8, ", ") + "}" }

func (w degreeWitness) String() string {
	var meetings, claims []string
	for _, c := range w.Meetings {
		meetings = append(meetings, c.String())
	}
	for _, c := range w.Claims {
		claims = append(claims, fmt.Sprintf("%s insists on %v", c.Holder, c.witnessCommittee))
	}
	text := "meeting: " + firstFew(meetings, 6, " ")
	if len(claims) > 0 {
		text += "\n\twaiting: " + firstFew(claims, 2, "; ")
	}
	return text
}

// firstFew joins at most n items, and says how many more there are.
func firstFew(items []string, n int, separator string) string {
	if len(items) > n {
		items = append(slices.Clip(items[:n]), fmt.Sprintf("and %d more", len(items)-n))
	}
	return strings.Join(items, separator)
}
