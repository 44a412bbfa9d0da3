package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/internal/backend"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// pulse is how often a member whose command runs takes part in an exchange. A
// partner's failure goes unnoticed for that long at most. Between machines a command that is ready
// pulses only once a member has raised the alarm, so a job that goes well costs no exchange.
const pulse = time.Second

// attempt is one member's part in one attempt.
//
// The members go through a series of exchanges, in which each says how far it is.
// All see the same messages and so agree on which stage may start,
// whether to stop, and the conclusion. An exchange waits for everybody, so a member
// holds it up only while the others can do nothing but wait for its command.
type attempt struct {
	*sitting
	alarm    backend.Alarm // nil unless all members use it
	position int
	role     plan.Role
	number   int
	part     *node.Part
	began    time.Time

	// stopping ends, with a [*stoppage] as its cause, when the command must stop.
	stopping context.Context
	stop     context.CancelCauseFunc

	gap     time.Duration // until the next exchange; 0 until the alarm
	mine    Message
	command *command // nil unless it has been started and has not ended
	err     error    // from writing the journal
	fatal   error    // ends the member's loop, once the attempt is over
}

// run returns the message that decides the attempt and, if somebody failed, who.
func (a *attempt) run() (conclusion Message, culprit string) {
	a.mine = Message{Progress: pending}
	for {
		messages, err := a.exchange(a.mine)
		if err != nil {
			why := errBroken
			if errors.Is(err, convene.ErrDone) {
				why = errLeft
			}
			a.abandon(why)
			return Message{Outcome: why.outcome, Cause: why.cause}, ""
		}
		overview := a.assess(messages)
		if overview.over {
			conclusion = messages[overview.worst]
			if conclusion.Outcome == result.Succeeded {
				return a.weighNumbers(messages)
			}
			if conclusion.Outcome == result.Failed || conclusion.Outcome == result.TimedOut {
				culprit = a.members[overview.worst]
			}
			return conclusion, culprit
		}
		if a.mine.Progress == ended && a.killed.Err() != nil && overview.elsewhere && !overview.failing {
			// This process was killed, but a partner's job elsewhere would run on. Leaving
			// fails the partners' exchange, and they stop their jobs before anybody is free.
			a.raise()
			return Message{Outcome: errKilled.outcome, Cause: errKilled.cause}, ""
		}
		a.step(overview)
		if a.err != nil {
			return Message{Outcome: result.Interrupted, Cause: "its result could not be recorded"}, ""
		}
	}
}

// overview is what one exchange shows.
type overview struct {
	over    bool // everybody has ended
	worst   int  // the position whose outcome counts
	failing bool // somebody has ended without success
	stage   int  // the earliest one that is not ready, or -1
	served  bool // only servers are left

	elsewhere bool // a member of another process has not ended
}

func (a *attempt) assess(messages []Message) overview {
	s := overview{over: true, stage: -1, served: true}
	for i, said := range messages {
		role := a.Plan.RoleAt(i)
		if said.Progress != ended {
			s.over = false
			s.served = s.served && role.Server
			s.elsewhere = s.elsewhere || !a.serves(a.members[i])
		}
		if said.Progress < running && (s.stage < 0 || role.Stage < s.stage) {
			s.stage = role.Stage
		}
		s.failing = s.failing || said.Progress == ended && said.Outcome != result.Succeeded
		if said.Outcome.Worse(messages[s.worst].Outcome) {
			s.worst = i
		}
	}
	return s
}

// step does what the overview asks of this member, until it is time for the next exchange.
func (a *attempt) step(s overview) {
	if s.failing {
		a.stop(errPartnerFailed)
	}
	switch {
	case a.mine.Progress == ended:
	case a.mine.Progress == pending:
		a.start(s)
	case a.stopping.Err() != nil:
		a.await(nil)
	case s.served:
		a.command.dismiss()
		a.await(nil)
	case a.mine.Progress == starting:
		a.await(a.command.ready)
	case s.stage < 0 && !a.role.Server:
		a.await(nil)
	default:
		select {
		case <-a.command.done:
			a.collect()
		default:
		}
	}
}

func (a *attempt) start(s overview) {
	switch h := stoppageOf(a.stopping); {
	case a.role.Command == nil && (h == nil || h == errPartnerFailed):
		a.end(result.Result{Outcome: result.Succeeded, Idle: true})
	case h != nil:
		a.end(result.Result{Outcome: h.outcome, Idle: true, Cause: h.cause})
	case a.role.Stage > s.stage:
	case s.served:
		a.end(result.Result{Outcome: result.Succeeded, Idle: true}) // its clients have ended without it
	default:
		a.command = a.launch()
		a.mine.Progress = running
		if a.role.Ready != nil {
			a.mine.Progress = starting
		}
	}
}

// raise calls the partners into the exchanges, for news that cannot wait for their commands.
func (a *attempt) raise() {
	if a.alarm != nil {
		a.alarm.Raise()
	}
}

// await waits for the command to end or become ready, or until a partner may have news.
func (a *attempt) await(ready <-chan struct{}) {
	var beat <-chan time.Time
	var raised <-chan struct{}
	switch {
	case a.alarm == nil || ready != nil: // while a probe is awaited, partners wait in the exchange
		beat = time.After(pulse)
	case a.gap == 0:
		raised = a.alarm.Raised()
	default:
		beat, a.gap = time.After(a.gap), min(2*a.gap, pulse)
	}
	select {
	case <-a.command.done:
		a.collect()
	case <-ready:
		a.mine.Progress = running
	case <-a.meeting.Over():
	case <-raised:
		a.gap = pulse / 64 // the news itself may miss the first exchange
	case <-beat:
	}
}

// abandon ends this member's part when its partners cannot be told any more.
func (a *attempt) abandon(why *stoppage) {
	a.stop(why)
	switch {
	case a.command != nil:
		<-a.command.done
		a.collect()
	case a.mine.Progress != ended:
		a.end(result.Result{Outcome: why.outcome, Idle: true, Cause: why.cause})
	}
}

func (a *attempt) collect() {
	r := a.command.result
	a.fatal, a.command = a.command.err, nil
	a.end(r)
}

// end makes the result durable, and only then lets the partners have it.
func (a *attempt) end(r result.Result) {
	r.Role = a.role.Name
	a.err = a.part.End(r)
	a.mine = Message{Progress: ended, Outcome: r.Outcome}
	if r.Outcome != result.Succeeded || a.err != nil {
		a.raise()
	}
	if r.Outcome != result.Succeeded {
		a.mine.Cause = a.abridged(r.Cause)
		return
	}
	for i, b := range a.Plan.Expect {
		if value, wrote := r.Numbers[b.Number]; wrote {
			a.mine.Written |= 1 << i
			a.mine.Cause = cmp.Or(a.mine.Cause, a.abridged(b.Miss(value, a.config.Node.Medians())))
		}
	}
}

// weighNumbers is run's result for an attempt whose commands have all succeeded. The ledger will
// say the same, but only once the partners' records have come.
func (a *attempt) weighNumbers(messages []Message) (conclusion Message, culprit string) {
	var written uint64
	for i, said := range messages {
		if written |= said.Written; said.Cause != "" {
			return Message{Outcome: result.Failed, Cause: said.Cause}, a.members[i]
		}
	}
	if cause := a.Plan.Unwritten(written); cause != "" {
		return Message{Outcome: result.Failed, Cause: cause}, ""
	}
	return Message{Outcome: result.Succeeded}, ""
}

// abridged cuts a cause short, since those of all members must fit one frame.
func (a *attempt) abridged(cause string) string {
	return strings.ToValidUTF8(cause[:min(len(cause), 200, 4096/len(a.members))], "")
}
