package result

import (
	"math"
	"slices"
)

// IsNumber reports whether one of a result's Numbers is one, and not nan or infinite.
func IsNumber(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// ExpectStep is the Step of a job whose command succeeded, and whose numbers did not.
const ExpectStep = "expect"

// Miss is why an attempt has failed by the plan's expect, though its commands succeeded.
type Miss struct {
	Member string `cbor:"1,keyasint,omitempty"` // who wrote the number; empty if nobody did
	Cause  string `cbor:"2,keyasint"`
}

// Apply returns an attempt's records, in the committee's order, with the miss as the failure of one
// of them. A number that nobody wrote is put down to the last job. m may be nil.
func (m *Miss) Apply(parts []*Record) []*Record {
	for i, r := range slices.Backward(parts) {
		if m != nil && (r.Member == m.Member || m.Member == "" && !r.Idle) {
			failed := *r
			failed.Outcome, failed.Step, failed.Cause = Failed, ExpectStep, m.Cause
			return slices.Concat(parts[:i], []*Record{&failed}, parts[i+1:])
		}
	}
	return parts
}

// Culprit returns which of an attempt's records, in the committee's order, is named for its
// failure, or nil. It is the first of the worst, as in the meeting, which has no common clock.
func Culprit(parts []*Record) (culprit *Record) {
	for _, r := range parts {
		if r.Outcome.Worse(Succeeded) && (culprit == nil || r.Outcome.Worse(culprit.Outcome)) {
			culprit = r
		}
	}
	return culprit
}
