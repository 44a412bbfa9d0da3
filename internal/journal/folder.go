package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/convene-go/convene/internal/result"
)

// A state folder has journal/run.db for "convene run", journal/agent-NAME.db for each agent,
// and journal/orders.db for the orders that were given while no process answered.
const (
	folder      = "journal"
	runName     = "run.db"
	ordersName  = "orders.db"
	agentPrefix = "agent-"
	suffix      = ".db"
)

// RunPath returns the journal of "convene run" in a state folder.
func RunPath(stateDir string) string { return filepath.Join(stateDir, folder, runName) }

// AgentPath returns the journal of an agent, whose name must be fit for a file.
func AgentPath(stateDir, name string) string {
	return filepath.Join(stateDir, folder, agentPrefix+name+suffix)
}

// IsRun reports whether a journal is that of "convene run".
func IsRun(path string) bool { return filepath.Base(path) == runName }

// List returns the processes' journals in a state folder.
func List(stateDir string) (paths []string, err error) {
	files, err := os.ReadDir(filepath.Join(stateDir, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if name := file.Name(); name == runName || strings.HasPrefix(name, agentPrefix) && strings.HasSuffix(name, suffix) {
			paths = append(paths, filepath.Join(stateDir, folder, name))
		}
	}
	return paths, err
}

// WriteOrders leaves orders for whichever process starts next in a state folder.
func WriteOrders(stateDir string, notes []result.Note) error {
	j, _, err := Open(filepath.Join(stateDir, folder, ordersName), func(*result.Record) {})
	if err != nil {
		return err
	}
	return errors.Join(j.Write(result.Batch{Notes: notes}), j.Close())
}

// ReadOrders returns what WriteOrders has left, if anything. It waits for a writer, which
// is never long.
func ReadOrders(stateDir string) (result.Contents, error) {
	const pause = 20 * time.Millisecond
	path := filepath.Join(stateDir, folder, ordersName)
	if _, err := os.Lstat(path); err != nil {
		return result.Contents{}, nil
	}
	for waited := time.Duration(0); ; waited += pause {
		contents, err := ReadNotes(path)
		if !errors.Is(err, ErrLocked) || waited >= patience {
			return contents, err
		}
		time.Sleep(pause)
	}
}
