package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/convene-go/convene/internal/text/hostrange"
)

// WriteBad writes the bad members to w as one host range, and nothing if there are none. All that
// such a list leaves unsaid goes to remarks, so that an empty one does not pass for a clean fleet.
func (r *Report) WriteBad(w, remarks io.Writer) error {
	var t text
	r.writeQualifiedVerdict(&t)
	if err := t.writeTo(remarks); err != nil || len(r.Verdicts.Bad) == 0 {
		return err
	}
	hosts, err := hostrange.Fold(r.Verdicts.Bad)
	if err != nil {
		return fmt.Errorf("%w; take the names from 'convene report --json', under verdicts.bad", err)
	}
	_, err = fmt.Fprintln(w, hosts)
	return err
}

// writeQualifiedVerdict writes the verdict, after the reasons why it may not be the last word.
func (r *Report) writeQualifiedVerdict(t *text) {
	for _, sentence := range slices.Concat(r.caveats(), r.standstill) {
		t.line("%s", sentence)
	}
	if undone := r.Skipped + r.Running + r.Waiting; undone > 0 {
		t.line("The verdict lacks %d of the %d committees: %d skipped, %d running, %d waiting.", undone, len(r.Committees), r.Skipped, r.Running, r.Waiting)
	}
	for _, sentence := range r.Sentences() {
		t.line("%s", sentence)
	}
}

// The names of the lists in Verdicts.
const (
	good    = "good"
	bad     = "bad"
	unknown = "unknown"
)

func (v Verdicts) byMember() map[string]string {
	verdicts := map[string]string{}
	for i, members := range [][]string{v.Good, v.Unknown, v.Bad} {
		for _, m := range members {
			verdicts[m] = []string{good, unknown, bad}[i]
		}
	}
	return verdicts
}
