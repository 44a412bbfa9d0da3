package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/result"
)

// picture is what a client has gathered so far.
type picture struct {
	*ledger
	records map[result.Key]*result.Record
	cursors map[uint64]cursor   // by boot
	read    map[string]readFile // by path
}

// cursor says how far a process's records have been fetched, and for whom besides its own members.
type cursor struct {
	after uint64
	also  string
}

type readFile struct {
	modified time.Time
	header   result.Header
}

// fetch gets from each process the records of its own members, and of those for
// which nobody answers.
func (c *Client) fetch(ctx context.Context, s *survey) {
	ask := request{Op: recordsOp, Detail: c.detail, Also: s.absent(c.plan)}
	if len(ask.Also) > maxAlso {
		ask.Also, ask.Others = nil, true
	}
	also := fmt.Sprint(ask.Others, ask.Also)
	old := maps.Clone(c.cursors)
	clear(c.cursors)
	var merging sync.Mutex
	var calls errgroup.Group
	calls.SetLimit(askAtOnce)
	for _, src := range s.sources {
		merging.Lock()
		c.merge(src.Notes, nil)
		merging.Unlock()
		calls.Go(func() error {
			r := ask
			if at := old[src.Boot]; at.also == also {
				r.After = at.after
			}
			for more := true; more; {
				a, err := src.call(ctx, &r)
				merging.Lock()
				if more = err == nil && a.More; err == nil {
					c.merge(a.Notes, a.Records)
					r.After = a.Upto
				} else {
					s.problems = append(s.problems, "results may be missing: "+err.Error())
					s.cutOff = append(s.cutOff, src.Members...)
				}
				c.cursors[src.Boot] = cursor{r.After, also}
				merging.Unlock()
			}
			return nil
		})
	}
	_ = calls.Wait() // no call returns an error
}

func (p *picture) merge(notes []result.Note, records []*result.Record) {
	for _, n := range notes {
		p.addNote(n)
	}
	for _, r := range records {
		if r != nil && p.lacks(r) {
			p.add(r)
			p.records[r.Key] = r
		}
	}
}

// readJournals merges the journals that nobody holds. It fails only if that
// leaves nothing to go by.
func (c *Client) readJournals(s *survey) error {
	for _, path := range s.idle {
		when := modified(path)
		if c.read[path].modified.Equal(when) {
			continue
		}
		var records []*result.Record
		contents, err := journal.Read(path, func(r *result.Record) {
			c.detail.trim(r)
			records = append(records, r)
		})
		switch {
		case errors.Is(err, journal.ErrLocked):
			if len(s.sources) == 0 {
				s.problems = append(s.problems, fmt.Sprintf("the process that holds %s does not answer: it is starting, frozen, or on another host", path))
			}
			continue
		case err != nil && len(s.sources) == 0 && len(s.idle) == 1:
			return err
		case err != nil:
			s.problems = append(s.problems, err.Error())
			continue
		}
		c.merge(contents.Notes, records)
		for _, key := range c.orphans(owner(contents.Header)) {
			r := *c.records[key] // an earlier snapshot may hold it
			interrupt(&r)
			c.merge(nil, []*result.Record{&r})
		}
		c.read[path] = readFile{when, contents.Header}
	}
	return nil
}
