package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/convene-go/convene/internal/result"
)

// Wait blocks until every local committee is settled and nobody needs this
// process any more, which never happens if the plan repeats. It returns early
// with ctx's error, a journal's failure, or a [*TwinError].
func (f *Fleet) Wait(ctx context.Context) error {
	for {
		f.mu.Lock()
		err, pulse, free := f.err, f.pulse, f.finished() && !f.needed()
		f.mu.Unlock()
		if err != nil || free {
			return err
		}
		select {
		case <-pulse:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (f *Fleet) finished() bool {
	return f.plan.Schedule.Every == 0 && f.tally.Running+f.tally.Waiting == 0
}

// Close says goodbye and closes the journal. clean says that all members are idle
// and not holding. Calling it again has no effect.
func (f *Fleet) Close(clean bool) (err error) {
	f.closing.Do(func() {
		f.handOver()
		close(f.stop)
		if f.hangUp != nil {
			f.hangUp()
		}
		f.workers.Wait()

		f.learning.Lock()
		defer f.learning.Unlock()
		f.mu.Lock()
		f.leave()
		header := f.header()
		header.Closed, header.Clean = true, clean && len(f.running) == 0
		f.mu.Unlock()
		err = errors.Join(f.write(result.Batch{Header: header}), f.journal.Close())
	})
	return err
}

// handOver gives the last results a moment to reach those who answer.
func (f *Fleet) handOver() {
	const step, steps = 10 * time.Millisecond, 100
	for range steps {
		f.mu.Lock()
		owes := false
		for _, l := range f.links {
			owes = owes || f.err == nil && !l.silent && l.owes()
		}
		f.mu.Unlock()
		if !owes {
			return
		}
		time.Sleep(step)
	}
}
