package report

import (
	"fmt"
	"io"
	"strings"
)

// What is said of a suspect's committees.
const (
	theyFailed      = "failed"
	theyWereSkipped = "were skipped"
	theyWereRetried = "needed another attempt"
)

func theyHadOutliers(n Number) string { return "had an outlier of " + n.Name }

// Finding is a sentence that a reader should not miss, and the member that it
// names, if any.
type Finding struct{ Text, Member string }

// Findings returns what is lacking or amiss, and who stands out.
func (r *Report) Findings() []Finding {
	var found []Finding
	for _, text := range r.caveats() {
		found = append(found, Finding{Text: text})
	}
	add := func(suspects []Suspect, what string) {
		for _, s := range suspects {
			found = append(found, Finding{s.Sentence(what), s.Member})
		}
	}
	add(r.Failures.Failed.Suspects, theyFailed)
	add(r.Failures.Skipped.Suspects, theyWereSkipped)
	add(r.Flaky, theyWereRetried)
	for _, n := range r.Numbers {
		add(n.Suspects, theyHadOutliers(n))
	}
	return found
}

// caveats are the reasons why the report may not be the whole truth.
func (r *Report) caveats() []string {
	if len(r.Lacking) == 0 {
		return r.Problems
	}
	lacking := fmt.Sprintf("The results of these members are lacking: %s.", strings.Join(r.Lacking, ", "))
	return append([]string{lacking}, r.Problems...)
}

// WriteCaveats is for formats that have no place for [Report.Lacking] and [Report.Problems].
func (r *Report) WriteCaveats(w io.Writer) error {
	var t text
	for _, caveat := range r.caveats() {
		t.line("%s", caveat)
	}
	return t.writeTo(w)
}
