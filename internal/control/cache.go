package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// cache is what a client has gathered so far.
type cache struct {
	ledger  *ledger.Ledger
	records map[result.Key]*result.Record
	cursors map[uint64]cursor   // by boot
	read    map[string]readFile // by path
	glance  *glance             // nil if it has all the records
}

func newCache(p *plan.Plan) *cache {
	return &cache{ledger: ledger.New(p, time.Now()), records: map[result.Key]*result.Record{}, cursors: map[uint64]cursor{}, read: map[string]readFile{}}
}

// cursor says how far a process's records have been fetched, and for whom besides its own members.
type cursor struct {
	after uint64
	also  string
}

type readFile struct {
	modified time.Time
	header   result.Header
	holder   string
	untold   int
}

// modified returns the zero time for a file that is not there.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// fetch gets from each process the records of its own members, and of those for
// which nobody answers.
func (c *Client) fetch(ctx context.Context, s *rollCall) {
	ask := request{Op: recordsOp, Detail: c.detail, Numbers: c.plan.Expect != nil, Also: s.absent(c.plan)}
	if len(ask.Also) > maxAlso {
		ask.Also, ask.Others = nil, true
	}
	also := fmt.Sprint(ask.Others, ask.Also)
	old := maps.Clone(c.cursors)
	clear(c.cursors)
	var merging sync.Mutex
	for _, src := range s.sources {
		c.merge(src.Notes, nil)
	}
	_ = askEach(s.sources, func(src source) error { // a failure is among the problems
		r := ask
		if at := old[src.Boot]; at.also == also {
			r.After = at.after
		}
		for more := true; more; {
			a, err := src.call(ctx, &r)
			merging.Lock()
			more = err == nil && a.More
			if err == nil {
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

func (c *cache) merge(notes []result.Note, records []*result.Record) {
	for _, n := range notes {
		c.ledger.LoadNote(n)
	}
	for _, r := range records {
		if r != nil && c.ledger.Load(r) {
			c.records[r.Key] = r
		}
	}
}

// readJournals merges the journals whose process does not answer, and the orders that wait
// for one. It fails only if a journal is unreadable and there is nothing else to go by.
func (c *Client) readJournals(s *rollCall) error {
	orders, err := journal.ReadOrders(c.stateDir)
	if err != nil {
		s.problems = append(s.problems, err.Error())
	}
	c.merge(orders.Notes, nil)
	for _, path := range s.idle {
		var problem string
		switch err := c.readJournal(path); {
		case errors.Is(err, journal.ErrLocked):
			problem = fmt.Sprintf("the process that holds %s does not answer: it is starting, frozen, or on another host", path)
		case err != nil && len(s.sources) == 0 && len(s.idle) == 1:
			return err
		case err != nil:
			s.problems = append(s.problems, err.Error())
		case c.read[path].holder != "":
			problem = fmt.Sprintf("a process on %s opened %s and has not closed it: ask on that host", c.read[path].holder, path)
		}
		if problem != "" && len(s.sources) == 0 {
			s.held, s.problems = append(s.held, problem), append(s.problems, problem)
		}
	}
	return nil
}

func (c *Client) readJournal(path string) error {
	when := modified(path)
	if c.read[path].modified.Equal(when) {
		return nil
	}
	var records []*result.Record
	contents, err := journal.Read(path, func(r *result.Record) {
		c.detail.trim(r, c.plan.Expect != nil)
		records = append(records, r)
	})
	if err != nil {
		return err
	}
	c.merge(contents.Notes, records)
	c.read[path] = readFile{when, contents.Header, contents.Holder, node.Overlooked(c.plan, contents.Notes, 0)}
	if contents.Holder != "" {
		return nil // locks may not reach that host, so its attempts may be running
	}
	for _, key := range c.ledger.Orphans(contents.Header) {
		r := *c.records[key] // an earlier snapshot may hold it
		r.Interrupt()
		c.merge(nil, []*result.Record{&r})
	}
	return nil
}
