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
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// attend sees a meeting through, and leaves it only when no process of this member
// is left. Once ctx has ended it lets no attempt begin.
//
// Exchanges take no deadline: a partner either answers or is lost, and then the
// meeting breaks.
func (m *Member) attend(ctx context.Context, meeting convene.Meeting[Message]) error {
	defer meeting.Leave(context.Background()) //nolint:errcheck // a break has been recorded, or came too late to matter

	members := meeting.Members()
	admitted := true
	// Of the meeting's members in this process, the first asks for room for all.
	if first := slices.IndexFunc(members, func(name string) bool { return name == m.name || m.serves(name) }); members[first] == m.name {
		var release func()
		release, admitted = m.admit(ctx, meeting)
		defer release()
	}

	m.refresh()
	p := m.lineup.plan
	c, known := p.Graph.FindCommittee(meeting.Committee())
	var mine Message
	if t := m.backlog.Task(c); known && t.Ready && admitted && ctx.Err() == nil && slices.Equal(p.Graph.Committee(c).Members, members) {
		mine = Consent(p.Identity(c), m.period, t)
	}
	messages, err := meeting.Exchange(context.Background(), mine)
	if err != nil {
		return unlessLost(meeting, err)
	}
	number, stranger := Agree(mine, messages)
	if stranger >= 0 {
		m.config.Log.Warn("a partner has another plan or release", "member", m.name, "committee", meeting.Committee(), "partner", members[stranger])
		select { // both will offer it again, and must not spin
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	if number == 0 {
		return nil
	}

	base := m.endpoint.Base
	a := &attempt{
		Member: m, meeting: meeting, plan: p, committee: c, position: slices.Index(members, m.name), number: number,
		key: result.Key{Committee: p.Identity(c), Meeting: base*hypergraph.MaxMembers + meeting.ID(), Fence: base + meeting.Fence(), Member: m.name},
	}
	if !slices.ContainsFunc(messages, func(m Message) bool { return !m.Raises }) {
		a.alarm = alarmOf(meeting)
	}
	a.role = p.RoleAt(a.position)
	if p.RunOn == plan.RunOnElected {
		won, err := meeting.Elect(context.Background())
		if err != nil {
			return unlessLost(meeting, err)
		}
		if !won {
			a.role.Command = nil
		}
	}
	return m.undertake(a)
}

// alarmOf returns nil in a Hall.
func alarmOf(meeting convene.Meeting[Message]) backend.Alarm {
	member, _ := backend.Ticket[Message](meeting).Open()
	alarm, _ := member.(backend.Alarm)
	return alarm
}

// unlessLost returns nil if err is the loss of a partner, which does no harm before an
// attempt has begun. Any other error would recur at the next meeting, so it is returned.
func unlessLost(meeting convene.Meeting[Message], err error) error {
	if errors.Is(err, convene.ErrBroken) || errors.Is(err, convene.ErrDone) {
		return nil
	}
	return fmt.Errorf("the meeting of %s: %w", meeting.Committee(), err)
}

// admit waits until the meeting's commands in this process fit under the limit.
func (m *Member) admit(ctx context.Context, meeting convene.Meeting[Message]) (release func(), ok bool) {
	p := m.lineup.plan
	var commands int64
	spansHosts := false
	for i, name := range meeting.Members() {
		if !m.serves(name) {
			spansHosts = true
		} else if p.RoleAt(i).Command != nil {
			commands++
		}
	}
	if p.RunOn == plan.RunOnElected {
		commands = 1
	}
	commands = min(commands, int64(m.config.MaxProcesses)) // a reload may have brought a larger committee
	release = func() { m.processes.Release(commands) }
	if commands == 0 || m.processes.TryAcquire(commands) {
		return release, true
	}
	m.report(control.Activity{Phase: control.Queued, Committee: meeting.Committee()})
	if spansHosts {
		// Two meetings may each hold on one host what the other waits for, so one must yield.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Second+rand.N(time.Second))
		defer cancel()
	}
	if m.processes.Acquire(ctx, commands) != nil {
		return func() {}, false
	}
	return release, true
}

// undertake records the attempt, runs it and records the verdict.
func (m *Member) undertake(a *attempt) error {
	var err error
	a.part, err = m.config.Node.Begin(a.key, a.number, a.meeting.Members())
	if err != nil {
		return err // the partners find this member done, and start nothing
	}
	a.began = time.Now()
	a.halted, a.halt = context.WithCancelCause(m.killed)
	defer a.halt(nil)
	defer context.AfterFunc(a.halted, a.raise)()
	m.mu.Lock()
	m.abort = a.halt
	m.mu.Unlock()
	m.report(control.Activity{Phase: control.Meeting, Committee: a.meeting.Committee(), Meeting: a.key.Meeting, Attempt: a.number})

	event := Event{Committee: a.meeting.Committee(), Attempt: a.number}
	if m.count(a.key.Meeting, +1) == 1 {
		m.config.Observe(event)
	}
	verdict, culprit := a.run()
	err = cmp.Or(a.err, a.part.Conclude(verdict.Outcome), a.fatal)

	event.Outcome, event.Took = verdict.Outcome, time.Since(a.began)
	if verdict.Outcome != result.Succeeded {
		event.Member, event.Cause = culprit, verdict.Cause
		if culprit != "" && m.serves(culprit) {
			event.Log = m.logFile(culprit, event.Committee, event.Attempt)
		}
	}
	if m.count(a.key.Meeting, -1) == 0 {
		m.config.Observe(event)
	}
	return err
}
