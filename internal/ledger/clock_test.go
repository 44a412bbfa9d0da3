package ledger_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

const (
	hourly = "every: 1h\n"
	year   = 365 * 24 * time.Hour
)

// start is in the middle of a period.
var start = time.Date(2026, 3, 4, 5, 30, 0, 0, time.UTC)

// books is a ledger of the one committee a+b.
type books struct {
	*testing.T
	*ledger.Ledger
	fence uint64
}

// open serves these members or, with none, both.
func open(t *testing.T, settings string, members ...string) *books {
	t.Helper()
	p, err := plan.Parse("/plans/test.yaml", []byte("committees: {list: [[a, b]]}\ncommand: 'true'\n"+settings))
	if err != nil {
		t.Fatal(err)
	}
	b := &books{T: t, Ledger: ledger.New(p, start)}
	b.Track(members)
	return b
}

// hear enters an attempt that a and b have dated by clocks that are so far ahead.
func (b *books) hear(outcome result.Outcome, aheadA, aheadB time.Duration) (records []*result.Record) {
	b.fence++
	for i, ahead := range []time.Duration{aheadA, aheadB} {
		at := b.Now().Add(ahead)
		r := &result.Record{
			Key:    result.Key{Committee: b.Plan().Identity(0), Meeting: b.fence, Fence: b.fence, Member: b.Plan().Graph.Members()[i]},
			Period: b.Plan().Schedule.Period(at), Began: at, Ended: at, Result: result.Result{Outcome: outcome},
		}
		b.Merge(r)
		records = append(records, r)
	}
	return records
}

func (b *books) pass(d time.Duration) { b.Advance(b.Now().Add(d)) }

func (b *books) expect(want ledger.State) {
	b.Helper()
	if s := b.Status(0); s.State != want {
		b.Fatalf("%v after the start, want %s: %+v", b.Now().Sub(start), want, s)
	}
}

// isDueEachPeriod holds a meeting in each of the next periods.
func (b *books) isDueEachPeriod() {
	b.Helper()
	for range 8 {
		b.expect(ledger.Ready)
		b.hear(result.Succeeded, 0, 0)
		b.expect(ledger.Succeeded)
		b.pass(time.Hour)
	}
}

func TestAResultDatedAheadNeitherSilencesNorFailsAPlan(t *testing.T) {
	for _, outcome := range []result.Outcome{result.Succeeded, result.Failed, result.Interrupted} {
		for _, ahead := range []time.Duration{time.Hour, 3 * time.Hour, year} {
			t.Run(fmt.Sprint(outcome, "/", ahead), func(t *testing.T) {
				heard := open(t, hourly+"on_doubt: fail\n")
				heard.hear(outcome, ahead, ahead)
				own := open(t, hourly+"on_doubt: fail\n") // its clock was wrong, and has been put right
				own.pass(ahead)
				own.hear(outcome, 0, 0)
				own.pass(-ahead)
				for _, b := range []*books{heard, own} {
					if members, latest := b.DatedAhead(); !slices.Equal(members, []string{"a", "b"}) || !latest.Equal(start.Add(ahead).Truncate(time.Hour)) {
						t.Errorf("dated ahead: %q, until %v", members, latest)
					}
					b.isDueEachPeriod()
					if members, _ := b.DatedAhead(); members != nil {
						t.Errorf("%q are still blamed", members)
					}
				}
			})
		}
	}
}

func TestANextDatedAheadForgivesNothingAndYieldsToARealOne(t *testing.T) {
	b, operator := open(t, hourly), open(t, hourly)
	b.hear(result.Failed, 0, 0)
	operator.hear(result.Failed, 0, 0)
	operator.pass(year)
	b.MergeNote(operator.NextOrder(0))
	b.expect(ledger.Failed)
	b.pass(time.Hour)
	if b.Status(0).First {
		t.Error("it goes first in every period")
	}
	b.isDueEachPeriod()
	b.hear(result.Failed, 0, 0)
	b.MergeNote(b.NextOrder(0))
	if s := b.Status(0); s.State != ledger.Ready || !s.First {
		t.Errorf("after a real order: %+v", s)
	}
}

// meetsOncePerPeriod holds a meeting whenever both a, whose clock is right, and b find it due.
func meetsOncePerPeriod(t *testing.T, ahead time.Duration) {
	const periods = 24
	a, b := open(t, hourly, "a"), open(t, hourly, "b")
	b.pass(ahead)
	var meetings []time.Duration
	for range periods * 60 {
		if a.Status(0).State == ledger.Ready && b.Status(0).State == ledger.Ready {
			meetings = append(meetings, a.Now().Sub(start))
			for _, r := range a.hear(result.Succeeded, 0, ahead) {
				b.Merge(r)
			}
		}
		a.pass(time.Minute)
		b.pass(time.Minute)
	}
	if n := len(meetings); n < periods || n > periods+1 {
		t.Errorf("b is %v ahead: %d meetings in %d periods, at %v", ahead, n, periods, meetings)
	}
}

func TestAPartnerWithAWrongClockMeetsOncePerPeriod(t *testing.T) {
	for _, off := range []time.Duration{0, 30 * time.Second, 20 * time.Minute, 40 * time.Minute, 8 * time.Hour, year} {
		meetsOncePerPeriod(t, off)
		meetsOncePerPeriod(t, -off)
	}
}

func TestNoClockStretchesABackoff(t *testing.T) {
	const backoff = 10 * time.Minute
	for _, every := range []string{"", hourly} {
		for _, off := range []time.Duration{5 * time.Second, 20 * time.Minute, 3 * time.Hour, year} {
			t.Run(fmt.Sprint(every != "", "/", off), func(t *testing.T) {
				settings := every + "retries: 1\nbackoff: 10m\n"
				setBack, partnerAhead := open(t, settings), open(t, settings)
				setBack.hear(result.Failed, 0, 0)
				setBack.expect(ledger.Blocked)
				setBack.pass(-off)
				partnerAhead.hear(result.Failed, 0, off)
				partnerAhead.expect(ledger.Blocked)
				for _, b := range []*books{setBack, partnerAhead} {
					if b.Status(0).State == ledger.Blocked && b.Wake().Sub(b.Now()) > backoff {
						t.Errorf("it sleeps for %v", b.Wake().Sub(b.Now()))
					}
					b.pass(backoff)
					b.expect(ledger.Ready)
				}
			})
		}
	}
}

func TestPeriodsDatedAheadPushOutNoRealResult(t *testing.T) {
	for _, periods := range []int{ledger.KeptPeriods + 1, 200} {
		b := open(t, hourly+"retries: 1\nbackoff: 0s\n")
		sound := b.hear(result.Succeeded, 0, 0)
		b.pass(time.Hour)
		sound = append(sound, b.hear(result.Failed, 0, 0)...)
		for i := range periods {
			ahead := year + time.Duration(i)*time.Hour
			b.hear([]result.Outcome{result.Succeeded, result.Failed}[i%2], ahead, ahead)
		}
		sound = append(sound, b.hear(result.Failed, 0, 0)...)
		if s := b.Status(0); s.State != ledger.Failed || s.Failures != 2 || !s.LastSuccess.Equal(start) {
			t.Errorf("beside %d periods: %+v", periods, s)
		}
		batch := b.TakeBatch()
		for _, r := range sound {
			if !slices.Contains(batch.Records, r) || slices.Contains(batch.Drop, r.Key) {
				t.Errorf("beside %d periods, attempt %d is not kept", periods, r.Fence)
			}
		}
	}
}

func TestAPartnerWhoseClockIsAFewPeriodsOffMeetsOncePerPeriod(t *testing.T) {
	for _, off := range []time.Duration{time.Hour, 90 * time.Minute, 2 * time.Hour, 3 * time.Hour} {
		meetsOncePerPeriod(t, off)
		meetsOncePerPeriod(t, -off)
	}
}

func (b *books) replan(text string) {
	p, err := plan.Parse("/plans/test.yaml", []byte("command: 'true'\n"+text))
	if err != nil {
		b.Fatal(err)
	}
	b.SetPlan(p)
	b.Track(nil)
}

func TestAFailureCountsAfterEveryHasGrownOrGone(t *testing.T) {
	for _, every := range []string{"every: 4w\n", ""} {
		b := open(t, hourly)
		for range 2 * ledger.KeptPeriods {
			b.hear(result.Interrupted, 0, 0)
			b.pass(time.Hour)
		}
		b.replan("committees: {list: [[a, b]]}\n" + every)
		b.expect(ledger.Ready)
		b.hear(result.Failed, 0, 0)
		b.expect(ledger.Failed)
	}
}

func TestAnAttemptThatBeginsJustAfterItsCommitteeWasDroppedIsNotVoid(t *testing.T) {
	b := open(t, "")
	b.MergeNote(b.Revise(result.Epoch, "a", true))
	k := result.Key{Committee: b.Plan().Identity(0), Meeting: 1, Fence: 1, Member: "a"}
	b.replan("committees: {list: [[c]]}\n")
	r := b.Begin(k, 1, []string{"a", "b"})
	r.Outcome, r.Conclusion = result.Succeeded, result.Succeeded
	b.Merge(&r)
	b.Release(k)
	b.replan("committees: {list: [[a, b]]}\n")
	b.expect(ledger.Succeeded)
}
