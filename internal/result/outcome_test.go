package result

import (
	"testing"
)

func TestAnAttemptIsDescribedByItsWorstPartInAnyOrder(t *testing.T) {
	mildestFirst := []Outcome{"", "succeeded", "stopped", "interrupted", "failed", "timed out", "aborted"}
	for i, a := range mildestFirst {
		for j, b := range mildestFirst {
			if a.Worse(b) != (i > j) || Worst(a, b) != mildestFirst[max(i, j)] {
				t.Errorf("%q and %q: worse %v, worst %q", a, b, a.Worse(b), Worst(a, b))
			}
		}
	}
}

func TestAConclusionIsNeverStoppedNorAnUnknownWord(t *testing.T) {
	for worst, want := range map[Outcome]Outcome{
		"": "", Succeeded: Succeeded, Interrupted: Interrupted, Failed: Failed, TimedOut: TimedOut, Aborted: Aborted,
		Stopped: Failed, "melted": Failed,
	} {
		if got := worst.Conclusion(); got != want {
			t.Errorf("%q gives %q, want %q", worst, got, want)
		}
	}
}

func TestALaterReleasesOutcomeRanksAsAFailure(t *testing.T) {
	const unknown Outcome = "melted"
	for _, o := range ranking {
		if unknown.Worse(o) != Failed.Worse(o) || o.Worse(unknown) != o.Worse(Failed) {
			t.Errorf("not beside %q", o)
		}
	}
}
