package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// Config describes one process.
type Config struct {
	Plan     *plan.Plan
	StateDir string
	// Members are those that this agent serves. Under "convene run" it is nil, which means all.
	Members []string
	// Name tells this agent's journal from others in a shared folder, and should stay the same
	// when its members change. The default is its first member.
	Name        string
	Fresh, Keep bool                // --fresh and --keep
	Log         *slog.Logger        // may be nil
	Wrote       func(time.Duration) // is told how long each write took; may be nil
}

// Journal returns the path of the journal that the process keeps.
func (c Config) Journal() string {
	if c.Members == nil {
		return journal.RunPath(c.StateDir)
	}
	return journal.AgentPath(c.StateDir, plan.FileName(cmp.Or(c.Name, c.Members[0])))
}

// Node drives a [Core]. Any goroutine may give it an input; its own goroutine alone writes
// the journal and sends what follows from a write. It is safe for concurrent use.
type Node struct {
	config   Config
	start    Start
	journal  *journal.Journal
	wake     chan struct{} // tells the driver to flush
	changed  chan struct{} // tells Wait to look at free and err again
	stopped  chan struct{} // closed when the driver has returned
	noticed  chan struct{} // see Noticed
	disputed chan struct{} // see Disputed
	outgrown chan struct{} // see Outgrown
	network

	mu       sync.Mutex // never held across I/O
	core     *Core
	watchers map[string]*Watcher
	next     *flush // the one that will carry out the inputs given so far
	free     bool
	stored   ledger.Tally // as of the last flush that the journal took
	failed   bool         // it has refused one since
	err      error        // why the process must end
	closing  bool
}

// StateDir returns the process's state folder.
func (n *Node) StateDir() string { return n.config.StateDir }

// flush is one pass of the driver.
type flush struct {
	done  chan struct{}
	err   error // set before done is closed
	tally ledger.Tally
}

func newFlush() *flush { return &flush{done: make(chan struct{})} }

// Open locks and reads the journal, and takes over from the last process on it. An agent's
// committees stay blocked until Connect has reached their other members.
func Open(config Config) (*Node, error) {
	if config.Members != nil && len(config.Members) == 0 {
		return nil, errors.New("an agent must serve some member")
	}
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	n := &Node{
		config: config, start: Start{Members: config.Members, Fresh: config.Fresh, Keep: config.Keep, Boot: rand.Uint64() | 1},
		wake: make(chan struct{}, 1), changed: make(chan struct{}, 1), stopped: make(chan struct{}), network: newNetwork(),
		noticed: make(chan struct{}, 1), disputed: make(chan struct{}, 1), outgrown: make(chan struct{}, 1),
		watchers: map[string]*Watcher{}, next: newFlush(),
	}
	n.start.Host, _ = os.Hostname() // it is only shown
	past := Past{Ledger: ledger.New(config.Plan, time.Now())}
	var err error
	if past.Others, err = n.readOthers(); err != nil {
		return nil, err
	}
	n.journal, past.Own, err = journal.Open(config.Journal(), func(r *result.Record) {
		if !config.Fresh {
			past.Ledger.Load(r)
		}
	})
	if err != nil {
		return nil, err
	}
	past.Records = n.journal.Records
	n.core, err = Resume(n.start, past)
	if errors.Is(err, ErrCommandChanged) {
		err = fmt.Errorf("%w since the results in %s were recorded; add --fresh to start over, or --keep to keep them", err, config.Journal())
	}
	if err == nil {
		err = n.write(n.core.Flush().Batch)
	}
	if err != nil {
		n.journal.Close()
		return nil, err
	}
	n.core.TakeChanged() // a watcher begins with all its committees anyway
	n.logPauses()
	for _, saved := range journal.Saved(config.Journal()) {
		config.Log.Warn("a copy of an earlier journal is not in use: move it into place while convene is stopped, or delete it", "file", saved)
	}
	n.stored = n.core.Ledger.ShownTally()
	go n.drive()
	return n, nil
}

// readOthers reads the folder's other journals. It fails if "convene run" and an agent would
// be at work together, since their meetings do not exclude each other.
func (n *Node) readOthers() (others []result.Contents, err error) {
	orders, err := journal.ReadOrders(n.config.StateDir)
	if err != nil {
		return nil, err
	}
	others = append(others, orders)
	paths, _ := journal.List(n.config.StateDir) // opening our own says what is wrong with the folder
	for _, path := range paths {
		if path == n.config.Journal() {
			continue
		}
		switch contents, err := journal.ReadNotes(path); {
		case err == nil:
			others = append(others, contents)
		case !errors.Is(err, journal.ErrLocked):
			n.config.Log.Warn("fences may be lower than those in another journal", "error", err)
		case n.config.Members == nil || journal.IsRun(path):
			return nil, fmt.Errorf("%w; the jobs of 'convene run' and of an agent would overlap", err)
		}
	}
	return others, nil
}

// Boot returns the number that tells this process from all others.
func (n *Node) Boot() uint64 { return n.start.Boot }

// Host returns the name of this machine.
func (n *Node) Host() string { return n.start.Host }

// Inspect calls look with the core, which it must neither change nor keep.
func (n *Node) Inspect(look func(*Core)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	look(n.core)
}

// input calls change with the core, and returns the flush that will carry it out.
func (n *Node) input(change func(*Core)) *flush {
	defer nudge(n.wake)
	return n.change(change)
}

// change is input, but leaves the driver asleep.
func (n *Node) change(change func(*Core)) *flush {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.core.Ledger.Advance(time.Now())
	change(n.core)
	n.tellWatchers()
	return n.next
}

func (f *flush) wait() error {
	<-f.done
	return f.err
}

// nudge leaves a token in a channel of capacity one.
func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Tally counts the local members' committees, in O(1). Once the journal has failed, it counts
// only what that has kept.
func (n *Node) Tally() ledger.Tally {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.failed {
		return n.stored
	}
	return n.core.Ledger.ShownTally()
}

// Order takes an operator's orders, and returns once they are stored.
func (n *Node) Order(notes []result.Note) error {
	return n.input(func(c *Core) { c.Order(notes) }).wait()
}

// Sideline is [Core.Sideline], and returns once that is stored.
func (n *Node) Sideline(member string, meeting uint64, why string) error {
	return n.input(func(c *Core) { c.Sideline(member, meeting, why) }).wait()
}

// Reach notes how the host of some members is reached. It does not wait for the journal.
func (n *Node) Reach(members []string, r result.Reach) {
	n.input(func(c *Core) {
		for _, member := range members {
			c.Ledger.Reach(member, r)
		}
	})
}

// SetPlan is [Core.SetPlan], for a plan that the core accepts.
func (n *Node) SetPlan(p *plan.Plan, members []string) error {
	p.Describe() // it hashes every committee once, and members need not wait for that
	p.Parties()
	stored := n.input(func(c *Core) {
		c.SetPlan(p, members)
		for _, w := range n.watchers {
			w.replan()
		}
	})
	return errors.Join(n.listen(), stored.wait())
}

// SetStale is [Core.SetStale].
func (n *Node) SetStale(problem string, blocks bool) {
	n.input(func(c *Core) { c.SetStale(problem, blocks) })
}

// Disputed receives when some agent's plan has been found to differ.
func (n *Node) Disputed() <-chan struct{} { return n.disputed }

// Outgrown receives while the plan lacks some of the ledger's retests, or has others.
func (n *Node) Outgrown() <-chan struct{} { return n.outgrown }

// Medians is [ledger.Ledger.Medians].
func (n *Node) Medians() (medians plan.Medians) {
	n.Inspect(func(c *Core) { medians = c.Ledger.Medians() })
	return medians
}

// Noticed receives when a notice has been stored.
func (n *Node) Noticed() <-chan struct{} { return n.noticed }

// NoticeEnd is [Core.NoticeEnd].
func (n *Node) NoticeEnd() { n.input(func(c *Core) { c.NoticeEnd() }) }

// Told is [Core.Told].
func (n *Node) Told(notice result.Note) { n.input(func(c *Core) { c.Told(notice) }) }

// Sync returns once the journal has all that the ledger has now, or never will.
func (n *Node) Sync() { <-n.input(func(*Core) {}).done }

// Records reads the journal.
func (n *Node) Records(keys []result.Key) ([]*result.Record, error) { return n.journal.Records(keys) }

// Wait blocks until every local committee is settled and nobody needs this process any more,
// which never happens if the plan repeats. It returns early with ctx's error, a journal's
// failure, or a [*DuplicateError]. One goroutine at a time may wait.
func (n *Node) Wait(ctx context.Context) error {
	for {
		n.mu.Lock()
		err, free := n.err, n.free
		n.mu.Unlock()
		if err != nil || free {
			return err
		}
		select {
		case <-n.changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// MayLeave reports whether Wait would return nil at once.
func (n *Node) MayLeave() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.err == nil && n.free
}

// Failure blocks until the journal has failed, and returns why, or nil if ctx ends first. It
// must return before Close is called.
func (n *Node) Failure(ctx context.Context) error {
	select {
	case <-n.stopped:
		return n.input(func(*Core) {}).wait()
	case <-ctx.Done():
		return nil
	}
}

// Close says goodbye and closes the journal. clean says that all members are idle and not holding.
func (n *Node) Close(clean bool) error {
	n.handOver()
	err := n.input(func(c *Core) {
		c.Close(clean)
		n.closing = true
	}).wait()
	<-n.stopped
	n.hangUp()
	return cmp.Or(err, n.journal.Close())
}

// handOver gives the last results a moment to reach those who answer.
func (n *Node) handOver() {
	limit := time.After(time.Second)
	for {
		n.mu.Lock()
		owes, next := n.err == nil && n.core.Gossip != nil && n.core.Gossip.Owes(), n.next
		n.mu.Unlock()
		if !owes {
			return
		}
		select {
		case <-next.done:
		case <-limit:
			return
		}
	}
}
