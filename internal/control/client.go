package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/text/phrase"
)

const (
	askAtOnce    = 4  // agents, so that their answers fit a server's buffer
	maxAlso      = 48 // names in a request, which must fit a frame
	leastWait    = time.Second
	answerFactor = 3 // an agent that has answered the roll call is waited for so much longer
)

// Client watches and steers a plan from outside its processes. It is safe for
// concurrent use.
type Client struct {
	// Reach, if set before the first call, says why the transport is down, if it
	// is. The client then does not wait for answers, and reports the cause.
	Reach func() error
	// Refused, if set likewise, is asked after each look at the fleet, and its error voids that.
	Refused func() error
	// Broken, if set before the first call, is why the plan is the stored one: see [LoadPlan].
	Broken error

	stateDir string
	remote   *remote // nil without a transport

	mu          sync.Mutex // held for a whole call
	plan        *plan.Plan
	description plan.Description
	compared    plan.Description // the description that last made it read its plan again
	origin      string           // which processes have filled the cache; a change empties it
	detail      Detail
	*cache
}

// source is a process that has answered the roll call.
type source struct {
	*answer
	ask func(context.Context, *request) (*answer, error)
}

func (s source) name() string {
	if s.Address == "" {
		return "convene run"
	}
	return "the agent of " + cmp.Or(phrase.Names(s.Members), "no member")
}

// call is ask, with the process's own refusal as an error too.
func (s source) call(ctx context.Context, r *request) (*answer, error) {
	a, err := s.ask(ctx, r)
	if err == nil && a.Error != "" {
		err = errors.New(a.Error)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name(), err)
	}
	return a, nil
}

// rollCall is who can tell about the plan at one moment.
type rollCall struct {
	alone       bool // it is, or last was, under "convene run"
	sources     []source
	idle        []string // the journals whose socket does not answer
	held        []string // if nobody answers: what is wrong with those that a process has open even so
	cutOff      []string // the members whose agent stopped answering
	problems    []string
	unreachable string // why the network could not be asked, if it mattered
	keptOut     bool   // by this host's key or plan, and not for want of a server that answers
}

// LoadPlan reads the plan at path, with the flags and members that a process last stored in the
// state folder ("" for the default). If that fails, it returns the stored plan, and the failure as broken.
func LoadPlan(path, stateDir string) (p *plan.Plan, broken, err error) {
	if p, broken = plan.Recall(path, stateDir); broken == nil {
		return p, nil, nil
	}
	if p, err = plan.Stored(path, stateDir); err != nil {
		return nil, nil, broken
	}
	return p, broken, nil
}

// Dial returns a client, whether or not anything runs. t may be nil.
func Dial(p *plan.Plan, stateDir string, t cluster.Transport) (c *Client, err error) {
	c = &Client{plan: p, description: p.Describe(), stateDir: stateDir}
	if t != nil {
		c.remote, err = newRemote(t)
	}
	return c, err
}

// Close releases the client, but not its transport.
func (c *Client) Close() {
	if c.remote != nil {
		c.remote.stop()
	}
}

func (c *Client) patience() time.Duration { return max(leastWait, c.plan.Cluster.Lease/4) }

func (c *Client) callRoll(ctx context.Context) (*rollCall, error) {
	paths, err := journal.List(c.stateDir)
	if err != nil {
		return nil, err
	}
	s := &rollCall{}
	for _, src := range c.callSockets(ctx, paths, s) {
		if src.Address == "" {
			return &rollCall{alone: true, sources: []source{src}}, nil
		}
		s.sources = append(s.sources, src)
	}
	var unreachable error
	if c.Reach != nil {
		unreachable = c.Reach()
	}
	if absent := s.absent(c.plan); c.remote != nil && unreachable == nil && len(absent) > 0 {
		for _, a := range c.remote.roll(ctx, absent, c.patience()) {
			if !slices.ContainsFunc(s.sources, func(s source) bool { return s.Boot == a.Boot }) {
				s.sources = append(s.sources, source{a, func(ctx context.Context, r *request) (*answer, error) {
					return c.remote.ask(ctx, a, r, c.patienceFor(r))
				}})
			}
		}
	}
	// What was tried on this machine under run says nothing of a fleet, nor the reverse.
	if len(s.sources) == 0 && len(s.idle) > 0 {
		s.alone = journal.IsRun(slices.MaxFunc(s.idle, func(a, b string) int { return modified(a).Compare(modified(b)) }))
	}
	s.idle = slices.DeleteFunc(s.idle, func(path string) bool { return journal.IsRun(path) != s.alone })
	if unreachable != nil && !s.alone && len(s.absent(c.plan)) > 0 {
		s.unreachable = "agents on other hosts could not be asked: " + unreachable.Error()
		s.keptOut = !errors.Is(unreachable, context.DeadlineExceeded)
	}
	return s, ctx.Err()
}

func (c *Client) patienceFor(r *request) time.Duration {
	if r.Op == reloadOp {
		return socketTimeout // a large plan takes a while to read
	}
	return answerFactor * c.patience()
}

// callSockets returns the processes that answer for these journals, and lists
// the other journals in s.
func (c *Client) callSockets(ctx context.Context, paths []string, s *rollCall) (sources []source) {
	all := make([]source, len(paths))
	var calls sync.WaitGroup
	for i, path := range paths {
		all[i].ask = func(ctx context.Context, r *request) (*answer, error) {
			ctx, cancel := context.WithTimeout(ctx, c.patienceFor(r))
			defer cancel()
			return callSocket(ctx, path, r)
		}
		calls.Go(func() { all[i].answer, _ = all[i].ask(ctx, &request{Op: rollOp}) })
	}
	calls.Wait()
	for i, src := range all {
		if src.answer != nil && src.Error == "" {
			sources = append(sources, src)
		} else {
			s.idle = append(s.idle, paths[i])
		}
	}
	return sources
}

// serving returns, by MemberID, the process that answers for each member, or nil.
func (s *rollCall) serving(p *plan.Plan) []*source {
	serving := make([]*source, p.Graph.NumMembers())
	for i, src := range s.sources {
		names := src.Members
		if s.alone {
			names = p.Graph.Members()
		}
		for _, name := range names {
			if m, ok := p.Graph.FindMember(name); ok {
				serving[m] = &s.sources[i]
			}
		}
	}
	return serving
}

// absent lists the members for which nobody answers.
func (s *rollCall) absent(p *plan.Plan) (names []string) {
	serving := s.serving(p)
	for m, name := range p.Graph.Members() {
		if serving[m] == nil {
			names = append(names, name)
		}
	}
	return names
}

// Snapshot asks whoever runs, and reads the journals of whoever does not. A
// further call fetches only what is new.
func (c *Client) Snapshot(ctx context.Context, d Detail) (*Snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, err := c.catchUp(ctx)
	if err != nil {
		return nil, err
	}
	return c.gather(ctx, s, d)
}

// catchUp calls the roll, and follows those who answer to their plan.
func (c *Client) catchUp(ctx context.Context) (*rollCall, error) {
	s, err := c.callRoll(ctx)
	if err == nil {
		c.follow(s)
		err = c.takeRetests(s)
	}
	return s, err
}

// follow reads the plan again when a process has, so that a watcher keeps up.
func (c *Client) follow(s *rollCall) {
	i := slices.IndexFunc(s.sources, func(s source) bool { return len(c.description.Diff(s.Plan)) > 0 })
	if c.cache == nil || i < 0 || maps.Equal(s.sources[i].Plan, c.compared) {
		return
	}
	c.compared = s.sources[i].Plan
	if p, broken, err := LoadPlan(c.plan.Path, c.stateDir); err == nil && p.Name == c.plan.Name {
		c.plan, c.description, c.origin, c.Broken = p, p.Describe(), "", broken
	}
}

func (c *Client) gather(ctx context.Context, s *rollCall, d Detail) (*Snapshot, error) {
	origin := "agents"
	if s.alone && len(s.sources) > 0 {
		origin = fmt.Sprint("run ", s.sources[0].Boot)
	} else if s.alone {
		origin = fmt.Sprint("run ", modified(s.idle[0]))
	}
	if origin != c.origin || d == Full && c.detail == Brief {
		c.origin, c.detail = origin, d
		c.cache = newCache(c.plan)
	} else if c.ledger.Plan() != c.plan { // it has other retests
		c.ledger.SetPlan(c.plan)
	}
	c.fetch(ctx, s)
	return c.finish(ctx, s)
}

// finish makes a snapshot of the cache, once that has what the processes say.
func (c *Client) finish(ctx context.Context, s *rollCall) (*Snapshot, error) {
	if err := c.readJournals(s); err != nil {
		return nil, err
	}
	for _, src := range s.sources {
		s.problems = append(s.problems, src.Problems...)
	}
	s.problems = append(s.problems, c.differences(s)...)
	if c.Broken != nil {
		s.problems = append(s.problems, "this is the plan that was last in force, since its file is refused: "+c.Broken.Error())
	}
	if c.Refused != nil && ctx.Err() == nil {
		return c.compose(s, c.stateDir), c.Refused()
	}
	return c.compose(s, c.stateDir), ctx.Err()
}

// differences says which processes follow another plan than the client's.
func (c *Client) differences(s *rollCall) (texts []string) {
	members := map[string][]string{}
	for _, src := range s.sources {
		var diffs []string
		for _, d := range c.description.Diff(src.Plan) {
			diffs = append(diffs, d.String())
		}
		if text := strings.Join(diffs, "; "); text != "" {
			members[text] = append(members[text], src.Members...)
		}
	}
	for text, names := range members {
		texts = append(texts, fmt.Sprintf("plans differ between this file (here) and %s (there): %s", cmp.Or(phrase.Names(names), "convene run"), text))
	}
	return texts
}
