package runner

import (
	"fmt"
	"path/filepath"

	"github.com/convene-go/convene/internal/job"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/result"
)

func lost(host, reason string) string { return "lost " + host + ": " + reason }

// excused turns a failure into an interruption if a host of the meeting has been lost
// meanwhile. That is the likely cause, and no fault of this member's.
func (a *attempt) excused(r result.Result) result.Result {
	if a.config.Confirm == nil || r.Outcome != result.Failed && r.Outcome != result.TimedOut {
		return r
	}
	for _, member := range a.meeting.Members() {
		host := a.plan.HostOf(member)
		if err := a.config.Confirm(host, a.began); err != nil {
			r.Outcome, r.Step, r.Cause = result.Interrupted, "", lost(host, err.Error())
			break
		}
	}
	return r
}

// follow does what an outcome asks for besides a record, before the member is free.
func (a *attempt) follow(o job.Outcome) error {
	switch {
	case o.Unclean != "":
		return a.sideline(job.Flag{Meeting: a.key.Meeting, Why: o.Unclean})
	case o.Stopped == job.HostLost:
		a.flagRead = false
	case o.Stopped == job.Shortage:
		return fmt.Errorf("cannot go on, and no member is to blame: %s", o.Reason)
	}
	return nil
}

func (m *Member) flagFile() string {
	return filepath.Join(filepath.Dir(m.logFile(m.name, "", 0)), "unclean")
}

// isClean reports whether the member's last job is known to have stopped working. If nobody
// heard its outcome, because an earlier process ran it or its host was lost, only its flag
// tells. In a meeting the hold is over, so that has been written by now.
func (m *Member) isClean() (bool, error) {
	if m.flagRead || m.config.ReadFlag == nil {
		return true, nil
	}
	var heard uint64
	m.config.Node.Inspect(func(c *node.Core) { heard = c.Ledger.Note(result.Unclean, m.name).Meeting })
	flag, err := m.config.ReadFlag(m.lineup.plan.HostOf(m.name), m.flagFile(), heard)
	if flag.Why != "" {
		return false, m.sideline(flag)
	}
	m.flagRead = err == nil
	return m.flagRead, nil
}

func (m *Member) sideline(flag job.Flag) error {
	m.flagRead = false
	err := m.config.Node.Sideline(m.name, flag.Meeting, flag.Why)
	if err == nil && m.config.ReadFlag != nil {
		_, _ = m.config.ReadFlag(m.lineup.plan.HostOf(m.name), m.flagFile(), flag.Meeting) // removes it, or else isClean will
	}
	return err
}
