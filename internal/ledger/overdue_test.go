package ledger_test

import (
	"testing"
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

func TestAPartnersVoidResultsMakeNothingOverdueAfterFresh(t *testing.T) {
	fresh := open(t, hourly, "a")
	fresh.MergeNote(fresh.Revise(result.Epoch, "a", true))
	fresh.hear(result.Succeeded, -3*time.Hour, -3*time.Hour) // sent before b heard of the new epoch
	if tally := fresh.Tally(); tally != (ledger.Tally{Waiting: 1}) {
		t.Errorf("%+v", tally)
	}
}
