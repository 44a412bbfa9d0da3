package fleet

import (
	"cmp"
	"fmt"
	"time"

	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Attempt is a local member's part in a meeting. Members must agree on Period
// and Number.
type Attempt struct {
	Plan              *plan.Plan // the one that the job follows, which a reload may have replaced; nil for the current one
	Member, Committee string
	Meeting, Fence    uint64
	Period            int64
	Number            int
}

// Part is an attempt that a local member has begun. It outlives [Fleet.SetPlan].
type Part struct {
	fleet  *Fleet
	record result.Record
}

// Begin durably records the attempt and its fence. Every member of the meeting
// calls it, with or without a command, before any job starts. The committee is
// Running until every local part has been concluded.
func (f *Fleet) Begin(a Attempt) (*Part, error) {
	f.mu.Lock()
	in := cmp.Or(a.Plan, f.plan)
	c, ok := in.Graph.FindCommittee(a.Committee)
	if !ok {
		f.mu.Unlock()
		return nil, fmt.Errorf("the plan has no committee %q", a.Committee)
	}
	e := f.entry(in.Identity(c))
	p := &Part{f, result.Record{
		Key:    result.Key{Committee: e.id, Meeting: a.Meeting, Fence: a.Fence, Member: a.Member},
		Period: a.Period, Number: a.Number, Began: time.Now(),
	}}
	p.record.Epoch, p.record.Rerun = f.era(e)
	f.fence = max(f.fence, a.Fence)
	f.running[e.id]++
	f.busy = f.now
	f.refresh(e)
	f.mu.Unlock()
	if err := p.save(); err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

// End durably records the member's own result. Call it before telling partners.
func (p *Part) End(r result.Result) error {
	r.Outcome = cmp.Or(r.Outcome, result.Interrupted)
	p.record.Result, p.record.Ended = r, time.Now()
	return p.save()
}

// Conclude records the verdict that the meeting reached, or Interrupted if it
// broke. It must be called once, also after an error from End.
func (p *Part) Conclude(verdict result.Outcome) error {
	defer p.release()
	if p.record.Outcome == "" {
		p.record.Outcome, p.record.Ended = result.Interrupted, time.Now()
	}
	f := p.fleet
	f.mu.Lock()
	e := f.entry(p.record.Committee)
	var known result.Outcome
	a, mine := e.find(p.record.Key)
	if mine != nil && mine.outcome.Value() != "" {
		known = f.outcome(e, a)
	}
	if known != "" && verdict == result.Interrupted {
		verdict = known
	}
	// Where the parts tell, the verdict is only for a partner that may never get
	// the part of a third member.
	spare := known == verdict && (f.alone || len(f.roster(e)) <= 2)
	f.mu.Unlock()
	if p.record.Verdict = verdict; spare {
		return nil
	}
	return p.save()
}

func (p *Part) save() error {
	f, r := p.fleet, &p.record
	if err := f.write(result.Batch{Records: []*result.Record{r}, Fence: r.Fence}); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	e := f.add(r)
	if r.Outcome != "" {
		f.shareRecord(e, r.Key)
	}
	return nil
}

func (p *Part) release() {
	f, r := p.fleet, &p.record
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.running[r.Committee]--; f.running[r.Committee] == 0 {
		delete(f.running, r.Committee)
		f.metrics.concluded(r)
		f.review(f.entry(r.Committee))
	}
}
