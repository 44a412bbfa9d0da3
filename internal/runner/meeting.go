package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/backend"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// sitting is a party's place in the meeting of a job. That is the meeting of its committee or,
// where jobs are admitted, one of its own.
//
// Exchanges take no deadline: a partner either answers or is lost, and then the
// meeting breaks.
type sitting struct {
	*Member
	*node.Permit
	endpoint Endpoint // by which it attends
	meeting  convene.Meeting[Message]
	members  []string // in the committee's order; any counters follow them in an exchange
	key      result.Key
	lock     Job // nil unless it holds one
}

// attend sees a meeting of one of the party's committees through. Once ctx has ended it lets no
// attempt begin.
func (m *Member) attend(ctx context.Context, meeting convene.Meeting[Message]) error {
	base := m.endpoint.Base
	t, err := m.config.Node.Admit(m.name, base*hypergraph.MaxMembers+meeting.ID(), meeting.Committee(), meeting.Members())
	if t == nil {
		_, _ = meeting.Exchange(context.Background(), Message{}) // the partners start nothing, whether they hear this or not
		_ = meeting.Leave(context.Background())
		return err
	}
	s := &sitting{
		Member: m, Permit: t, endpoint: m.endpoint, meeting: meeting, members: t.Members(),
		key: result.Key{Committee: t.Plan.Identity(t.Task.Committee), Meeting: t.Meeting, Fence: base + meeting.Fence(), Member: m.name},
	}
	if t.Plan.Admits() {
		return s.admit(ctx)
	}
	defer m.config.Node.Release(t, false)
	return s.sit(ctx)
}

// sit does a member's part in a job's meeting, and leaves only when no process of that job is left.
func (s *sitting) sit(ctx context.Context) error {
	defer s.leave()

	fits := true
	// Of the meeting's members in this process, the first asks for room for all.
	if first := slices.IndexFunc(s.members, func(name string) bool { return name == s.name || s.serves(name) }); s.members[first] == s.name {
		var release func()
		release, fits = s.queue(ctx)
		defer release()
	}

	clean, err := s.isClean()
	if err != nil {
		return err
	}
	var mine Message
	if fits && clean && s.willing(ctx) {
		mine = Consent(s.Permit)
		mine.Asked = s.firstAsked()
	}
	messages, err := s.exchange(mine)
	if err != nil {
		return s.unlessLost(err)
	}
	number := s.agree(ctx, mine, messages, s.members)
	if number == 0 {
		return nil
	}

	a := &attempt{sitting: s, position: slices.Index(s.members, s.name), number: number}
	if !slices.ContainsFunc(messages, func(m Message) bool { return !m.Raises }) {
		a.alarm = alarmOf(s.meeting)
	}
	asked := slices.MinFunc(messages, func(a, b Message) int { return cmp.Compare(a.Asked, b.Asked) }).Asked
	a.role = s.Plan.RoleAt(a.position)
	if s.Plan.RunOn == plan.RunOnElected {
		won, err := s.meeting.Elect(context.Background())
		if err != nil {
			return s.unlessLost(err)
		}
		if !won {
			a.role.Command = nil
		}
	}
	if passed, err := a.passChecks(ctx, time.UnixMicro(asked)); !passed {
		return err
	}
	return a.undertake()
}

func (s *sitting) willing(ctx context.Context) bool {
	return ctx.Err() == nil && s.config.Node.Stands(s.Permit)
}

// exchange returns what the members have said.
func (s *sitting) exchange(mine Message) ([]Message, error) {
	messages, err := s.meeting.Exchange(context.Background(), mine)
	if err != nil {
		return nil, err
	}
	return messages[:len(s.members)], nil
}

// agree is [Agree] for the messages of these parties.
func (s *sitting) agree(ctx context.Context, mine Message, messages []Message, parties []string) (number int) {
	number, stranger := Agree(mine, messages)
	if stranger >= 0 {
		s.config.Log.Warn("a partner has another plan or release", "member", s.Plan.StewardOf(s.name), "committee", s.Committee, "partner", s.Plan.StewardOf(parties[stranger]))
		select { // both will offer it again, and must not spin
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	return number
}

// leave returns once all are done, or the meeting has broken.
func (s *sitting) leave() {
	broken := s.meeting.Leave(context.Background()) != nil // that has been recorded, or came too late to matter
	s.unlock(broken)
	s.show(s.Meeting, nil)
}

// alarmOf returns nil in a Hall.
func alarmOf(meeting convene.Meeting[Message]) backend.Alarm {
	member, _ := backend.Ticket[Message](meeting).Open()
	alarm, _ := member.(backend.Alarm)
	return alarm
}

// unlessLost returns nil if err is the loss of a partner, which does no harm before an
// attempt has begun. Any other error would recur at the next meeting, so it is returned.
func (s *sitting) unlessLost(err error) error {
	if errors.Is(err, convene.ErrBroken) || errors.Is(err, convene.ErrDone) {
		return nil
	}
	return fmt.Errorf("the meeting of %s: %w", s.Committee, err)
}

// queue waits until the meeting's commands in this process fit under max_processes.
func (s *sitting) queue(ctx context.Context) (release func(), ok bool) {
	var commands int64
	spansHosts := false
	for i, name := range s.members {
		if !s.serves(name) {
			spansHosts = true
		} else if s.Plan.RoleAt(i).Command != nil {
			commands++
		}
	}
	if s.Plan.RunOn == plan.RunOnElected {
		commands = 1
	}
	commands = min(commands, int64(s.config.MaxProcesses)) // a reload may have brought a larger committee
	release = func() { s.processes.Release(commands) }
	if commands == 0 || s.processes.TryAcquire(commands) {
		return release, true
	}
	s.show(s.Meeting, &doing{Activity: control.Activity{Phase: control.Queued, Committee: s.Committee}})
	if spansHosts {
		// Two meetings may each hold on one host what the other waits for, so one must yield.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second+rand.N(time.Second))
		defer cancel()
	}
	if s.processes.Acquire(ctx, commands) != nil {
		return func() {}, false
	}
	return release, true
}

// undertake records the attempt, runs it and records the conclusion.
func (a *attempt) undertake() error {
	var err error
	a.part, err = a.config.Node.Begin(a.key, a.number, a.members)
	if err != nil {
		return err // the partners find this member done, and start nothing
	}
	a.began = time.Now()
	a.stopping, a.stop = context.WithCancelCause(a.killed)
	defer a.stop(nil)
	defer context.AfterFunc(a.stopping, a.raise)()
	if a.lock != nil {
		go a.watchLock(a.lock)
	}
	a.show(a.Meeting, &doing{control.Activity{Phase: control.Meeting, Committee: a.Committee, Meeting: a.Meeting, Attempt: a.number}, a.stop})

	event := Event{Committee: a.Committee, Attempt: a.number}
	if a.count(a.Meeting, +1) == 1 {
		a.config.Observe(event)
	}
	conclusion, culprit := a.run()
	err = cmp.Or(a.err, a.part.Conclude(conclusion.Outcome), a.fatal)

	event.Outcome, event.Took = conclusion.Outcome, time.Since(a.began)
	if conclusion.Outcome != result.Succeeded {
		event.Member, event.Cause = culprit, conclusion.Cause
		if culprit != "" && a.serves(culprit) {
			event.Log = a.logFile(culprit, event.Committee, event.Attempt)
		}
	}
	if a.count(a.Meeting, -1) == 0 {
		a.config.Observe(event)
	}
	return err
}
