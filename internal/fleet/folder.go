package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/convene-go/convene/internal/journal"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// A state folder has journal/run.db for "convene run" and journal/agent-NAME.db
// for each agent, with a socket beside it while the process lives. Whoever holds
// a journal's lock owns its socket, so hosts may share the folder.
const (
	journalFolder = "journal"
	runJournal    = "run.db"
	agentPrefix   = "agent-"
	journalSuffix = ".db"
)

func journalPath(stateDir, agent string) string {
	if agent == "" {
		return filepath.Join(stateDir, journalFolder, runJournal)
	}
	return filepath.Join(stateDir, journalFolder, agentPrefix+plan.FileName(agent)+journalSuffix)
}

// ownJournal returns the path of the journal that the process keeps.
func (c Config) ownJournal() string {
	if c.Members == nil {
		return journalPath(c.StateDir, "")
	}
	return journalPath(c.StateDir, cmp.Or(c.Name, c.Members[0]))
}

func isRun(path string) bool { return filepath.Base(path) == runJournal }

// journals lists the journals in a state folder.
func journals(stateDir string) (paths []string, err error) {
	dir := filepath.Join(stateDir, journalFolder)
	files, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if name := file.Name(); name == runJournal || strings.HasPrefix(name, agentPrefix) && strings.HasSuffix(name, journalSuffix) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

// modified returns the zero time for a file that is not there.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// predecessor is another journal in the state folder, which nobody holds.
type predecessor struct {
	result.Header
	later bool // it was written no earlier than this process's own
}

// predecessors reads the other journals. It fails if "convene run" and an agent
// would be at work together, since their meetings do not exclude each other.
func (f *Fleet) predecessors(stateDir string) (all []predecessor, err error) {
	paths, err := journals(stateDir)
	if err != nil {
		return nil, nil // opening the journal says what is wrong with its folder
	}
	own := modified(f.path)
	for _, path := range paths {
		if path == f.path {
			continue
		}
		switch contents, err := journal.ReadNotes(path); {
		case err == nil:
			all = append(all, predecessor{contents.Header, !modified(path).Before(own)})
		case !errors.Is(err, journal.ErrLocked):
			f.log.Warn("fences may be lower than those in another journal", "error", err)
		case f.alone || isRun(path):
			return nil, fmt.Errorf("%w; the jobs of 'convene run' and of an agent would overlap", err)
		}
	}
	return all, nil
}

// inherit takes over the fence and the duty to hold, so that both follow a member
// from "convene run" to an agent and back, and from one agent to another.
func (f *Fleet) inherit(from predecessor) {
	f.fence = max(f.fence, from.Fence)
	if !used(from.Header) || from.Clean {
		return
	}
	theirs, ours := owner(from.Header), owner(f.before)
	// This journal's own mark speaks for the members that it has served since.
	f.mustHold = f.mustHold || f.alone && from.later ||
		slices.ContainsFunc(f.members, func(name string) bool { return theirs(name) && (from.later || !ours(name)) })
}
