package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// ErrCommandChanged means that the journal holds results of another command.
var ErrCommandChanged = errors.New("the plan's command has changed")

// Config describes one process.
type Config struct {
	Plan     *plan.Plan
	StateDir string
	// Members are those that this agent serves. Under "convene run" it is nil,
	// which means all, with no network.
	Members []string
	// Name tells this agent's journal from others in a shared folder, and should
	// stay the same when its members change. The default is its first member.
	Name        string
	Fresh, Keep bool         // --fresh and --keep
	Log         *slog.Logger // gets twins, differing plans, absences and controls; may be nil
}

// Fleet is one process's view of the plan's progress. It is safe for concurrent use.
type Fleet struct {
	journal  *journal.Journal
	path     string
	before   result.Header // as the last process left it
	wasDone  bool          // that process had finished, and nobody needed it
	mustHold bool          // it may have left a job behind
	keep     bool          // results of another command count
	alone    bool          // under "convene run"
	commands result.Digest // which no reload can change
	boot     uint64        // tells this process from all others
	hostname string
	started  time.Time
	log      *slog.Logger
	metrics  *metrics

	wake    chan struct{} // tells the loop to look at the links and the tally
	stop    chan struct{}
	workers sync.WaitGroup
	hangUp  func() // closes the socket
	closing sync.Once

	// learning is held from deciding that something is news until it is on disk
	// and in the ledger. It comes before mu, which is never held across a write.
	learning sync.Mutex

	mu sync.Mutex
	*ledger
	host        Host
	members     []string // local; nil if alone
	served      []string // now or before a reload, whose jobs may still run
	local       []bool   // by MemberID
	description plan.Description
	calendar    calendar
	running     map[result.Digest]int // local parts not yet concluded
	tally       Tally
	watchers    map[string]*Watcher
	fence       uint64
	dropped     []result.Key  // pruned, and to be deleted with the next write
	err         error         // why the process must end
	pulse       chan struct{} // closed and replaced when Wait should look again
	network
}

// Open locks and reads the journal. Standings are valid at once; an agent's
// committees stay Blocked until Start has reached their other members.
func Open(cfg Config) (*Fleet, error) {
	f := &Fleet{
		alone: cfg.Members == nil, keep: cfg.Keep, commands: cfg.Plan.CommandDigest(),
		boot: rand.Uint64() | 1, started: time.Now(),
		log: cmp.Or(cfg.Log, slog.New(slog.DiscardHandler)), ledger: newLedger(cfg.Plan),
		wake: make(chan struct{}, 1), stop: make(chan struct{}), pulse: make(chan struct{}),
		members: slices.Clone(cfg.Members), served: slices.Clone(cfg.Members),
		running: map[result.Digest]int{}, watchers: map[string]*Watcher{},
		network: newNetwork(),
	}
	f.hostname, _ = os.Hostname()
	f.metrics = newMetrics(f)
	if !f.alone && len(f.members) == 0 {
		return nil, errors.New("an agent must serve some member")
	}
	f.path = cfg.ownJournal()
	predecessors, err := f.predecessors(cfg.StateDir)
	if err != nil {
		return nil, err
	}
	j, contents, err := journal.Open(f.path, func(r *result.Record) {
		if !cfg.Fresh {
			f.add(r)
		}
	})
	if err != nil {
		return nil, err
	}
	f.journal, f.before, f.fence = j, contents.Header, contents.Header.Fence
	f.mustHold = used(f.before) && !f.before.Clean
	for _, p := range predecessors {
		f.inherit(p)
	}
	for _, n := range contents.Notes {
		f.addNote(n)
	}
	if err := f.resume(cfg); err != nil {
		j.Close()
		return nil, err
	}
	f.arrange()
	f.logStandingPauses()
	return f, nil
}

// resume takes over from the last process on this journal, in one write.
func (f *Fleet) resume(cfg Config) error {
	b := result.Batch{Forget: cfg.Fresh, Header: f.header(), Fence: f.fence}
	if f.serial > 0 && !f.keep && f.before.Commands != f.commands {
		return fmt.Errorf("%w since the results in %s were recorded; add --fresh to start over, or --keep to keep them", ErrCommandChanged, f.path)
	}
	subjects := f.members
	if f.alone {
		subjects = []string{everybody}
	}
	f.wasDone = f.before.Closed && f.note(result.Finished, subjects[0]).On
	for _, subject := range subjects {
		if cfg.Fresh {
			b.Notes = append(b.Notes, f.revise(result.Epoch, subject, true))
		}
		// An agent that comes back from a crash is still in the same run.
		if f.alone || !f.crashed() {
			b.Notes = append(b.Notes, f.revise(result.Rerun, subject, true))
		}
	}
	for _, n := range f.notes {
		if n.Topic == result.Absent && n.On {
			b.Notes = append(b.Notes, f.revise(n.Topic, n.Subject, false))
		}
	}
	var err error
	if b.Records, err = f.journal.Records(f.orphans(owner(f.before))); err != nil {
		return err
	}
	for _, r := range b.Records {
		interrupt(r)
		f.add(r)
	}
	for _, n := range b.Notes {
		f.addNote(n)
	}
	return f.write(b)
}

// owner returns whether a journal's process served a member.
func owner(h result.Header) func(member string) bool {
	return func(member string) bool { return h.Members == nil || slices.Contains(h.Members, member) }
}

func (f *Fleet) header() *result.Header {
	return &result.Header{Members: f.served, Keeper: f.keeper, Commands: f.commands}
}

// used reports whether a process has ever started on a journal.
func used(h result.Header) bool { return h.Commands != result.Digest{} }

func (f *Fleet) crashed() bool { return used(f.before) && !f.before.Closed }

// MustHold reports whether the last process that served a local member from this
// state folder ended without the clean mark, so that a job of its may still be dying.
func (f *Fleet) MustHold() bool { return f.mustHold }

// Fence returns the greatest fence under which a job has begun in this state folder.
func (f *Fleet) Fence() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.fence
}

// arrange derives from the plan and the members all that depends on them.
func (f *Fleet) arrange() {
	g := f.plan.Graph
	f.description, f.calendar = f.plan.Describe(), calendarAt(f.plan.Schedule, time.Now())
	f.local, f.tally = make([]bool, g.NumMembers()), Tally{}
	for m := range f.local {
		f.local[m] = f.alone
	}
	for _, m := range f.find(f.members) {
		f.local[m] = true
	}
	for _, e := range f.committees {
		if includes(f.roster(e), f.local) {
			e.standing = new(Standing)
		}
	}
	for _, w := range f.watchers {
		w.all = true
		signal(w.signal)
	}
	f.arrangePeers()
	f.refreshAll()
}

// Start answers on the socket in the state folder and, for an agent, talks over
// t (nil under run). keeper says that this agent embeds a server. Without a host
// there is no socket.
func (f *Fleet) Start(h Host, t cluster.Transport, keeper bool) error {
	if err := f.start(h, t, keeper); err != nil || h == nil {
		return err
	}
	if err := f.openSocket(); err != nil {
		f.log.Warn("status and the controls cannot reach this process through the state folder", "error", err)
	}
	return nil
}

func (f *Fleet) start(h Host, t cluster.Transport, keeper bool) error {
	if keeper {
		if err := f.KeepAll(); err != nil {
			return err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.host, f.transport = h, t
	if err := f.listen(f.members); err != nil {
		return err
	}
	f.workers.Go(f.loop)
	return nil
}

// SetPlan changes the plan and the local members (nil under run; an agent may
// be left with none). It refuses a changed command with [ErrCommandChanged], and
// then changes nothing.
func (f *Fleet) SetPlan(p *plan.Plan, members []string) error {
	f.learning.Lock()
	defer f.learning.Unlock()
	f.mu.Lock()
	header := f.header()
	f.mu.Unlock()
	if f.stopped() {
		return errors.New("the process is shutting down")
	}
	if p.CommandDigest() != f.commands {
		return fmt.Errorf("%w, which takes a restart with --fresh or --keep", ErrCommandChanged)
	}
	header.Members = slices.Compact(slices.Sorted(slices.Values(slices.Concat(header.Members, members))))
	if err := f.write(result.Batch{Header: header}); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.listen(members); err != nil {
		return err
	}
	f.members, f.served = slices.Clone(members), header.Members
	f.setPlan(p)
	f.arrange()
	return nil
}

// write stores b. A process that cannot record must end, so a failure ends Wait.
func (f *Fleet) write(b result.Batch) error {
	f.mu.Lock()
	b.Drop, f.dropped = f.dropped, nil
	f.mu.Unlock()
	began := time.Now()
	err := f.journal.Write(b)
	f.metrics.writes.Observe(time.Since(began).Seconds())
	if err != nil {
		f.mu.Lock()
		f.fail(err)
		f.mu.Unlock()
	}
	return err
}

func (f *Fleet) fail(err error) {
	f.err = cmp.Or(f.err, err)
	f.beat()
}

func (f *Fleet) beat() {
	close(f.pulse)
	f.pulse = make(chan struct{})
}

func (f *Fleet) stopped() bool {
	select {
	case <-f.stop:
		return true
	default:
		return false
	}
}

// signal leaves a token in a channel of capacity one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
