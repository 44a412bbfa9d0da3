package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/joblog"
	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/node"
	"github.com/convene-go/convene/internal/plan"
)

const (
	pieceBytes = pageBytes / 2

	// An agent ends with its last job, whose last words a follower on another host would miss.
	// So it answers for stayFor more, if it has been asked to within followedWithin.
	stayFor        = 2 * time.Second
	followedWithin = 10 * time.Second
)

// ErrNoLog says that a job has no file where it would be: not yet, or no longer.
var ErrNoLog = errors.New("its log is gone")

var (
	errAgentGone = errors.New("its agent does not answer")
	errAgentOld  = errors.New("its agent runs a release of convene that cannot send logs")
)

// LogDir returns the folder that has the jobs' output.
func LogDir(stateDir string) string { return filepath.Join(stateDir, "logs") }

// LogFile has a folder for each member, so hosts that share logDir never collide. No name leads
// out of logDir.
func LogFile(logDir, member, committee string, attempt int) string {
	return filepath.Join(logDir, plan.FileName(member), plan.FileName(committee)+"."+strconv.Itoa(attempt)+".log")
}

// readLog returns nil if there is no such log.
func readLog(stateDir string, r *request) (*joblog.Piece, error) {
	piece, err := joblog.Read(LogFile(LogDir(stateDir), r.Member, r.Committee, r.Attempt), r.Offset, pieceBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &piece, nil
}

func (s *Server) log(r *request, a *answer) (err error) {
	var own bool
	s.node.Inspect(func(c *node.Core) { own = slices.Contains(c.Members(), r.Member) })
	if !own {
		return fmt.Errorf("it does not serve %q", r.Member)
	}
	a.Piece, err = readLog(s.node.StateDir(), r)
	return err
}

func (s *Server) stay() {
	if asked := s.followed.Swap(nil); asked != nil && time.Since(*asked) < followedWithin {
		time.Sleep(stayFor)
	}
}

// Stay tells the agents of these jobs, and of those still to come, that their logs are followed.
func (js *Jobs) Stay(ctx context.Context) {
	js.client.mu.Lock()
	defer js.client.mu.Unlock()
	var agents []source
	for _, src := range js.roll.sources {
		if !js.roll.alone && slices.ContainsFunc(src.Members, func(name string) bool { return js.serving[name] != nil }) {
			agents = append(agents, src)
		}
	}
	_ = askEach(agents, func(src source) error { // if it fails, the record still has the end
		_, err := src.call(ctx, &request{Op: stayOp})
		return err
	})
}

// Read returns a piece of a job's log, as [joblog.Read] does. It asks the member's agent, or else
// looks in the state folder. An error is a clause that says why the log cannot be had.
func (js *Jobs) Read(ctx context.Context, j *Job, from int64) (joblog.Piece, error) {
	js.client.mu.Lock()
	defer js.client.mu.Unlock()
	r := &request{Op: logOp, Member: j.Member, Committee: j.Committee, Attempt: j.Number, Offset: from}
	lack := ErrNoLog
	if !js.roll.alone {
		a, err := js.askAgent(ctx, r)
		switch {
		case err != nil:
			lack = err
		case a.Error != "":
			return joblog.Piece{}, errors.New("its agent cannot read the log: " + a.Error)
		case a.Piece == nil:
			return joblog.Piece{}, ErrNoLog
		default:
			return *a.Piece, nil
		}
		if js.leftByRun(j.Member) {
			return joblog.Piece{}, lack
		}
	}
	piece, err := readLog(js.client.stateDir, r)
	if err != nil {
		return joblog.Piece{}, fmt.Errorf("its log cannot be read: %w", err)
	} else if piece == nil {
		return joblog.Piece{}, lack
	}
	return *piece, nil
}

// askAgent waits only once for an agent that has fallen silent, however many jobs it has.
func (js *Jobs) askAgent(ctx context.Context, r *request) (*answer, error) {
	src := js.serving[r.Member]
	if src == nil || js.silent[src] {
		return nil, errAgentGone
	}
	a, err := src.ask(ctx, r)
	if err != nil {
		js.silent[src] = true
		return nil, errAgentGone
	} else if a.Error == gossip.ErrVersion.Error() {
		return nil, errAgentOld
	}
	return a, nil
}

// leftByRun reports whether a member's logs in the state folder are those of a trial under
// "convene run", and not its agent's.
func (js *Jobs) leftByRun(member string) bool {
	return !js.journalled[member] && !modified(journal.RunPath(js.client.stateDir)).IsZero()
}
