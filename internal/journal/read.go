package journal

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/convene-go/convene/internal/result"
)

// Read is like [Open] but changes nothing, and does not wait for a lock. Where locks
// do not reach from host to host, the journal may be written meanwhile: Read then
// gives the contents after one whole commit, or ErrLocked.
func Read(path string, visit func(*result.Record)) (result.Contents, error) {
	return readUpTo(path, nil, visit)
}

// ReadNotes is like [Read], but neither reads nor checks the records.
func ReadNotes(path string) (result.Contents, error) {
	return readUpTo(path, []byte{recordPrefix}, func(*result.Record) {})
}

func readUpTo(path string, end []byte, visit func(*result.Record)) (result.Contents, error) {
	var last fileState
	for try := range 8 {
		time.Sleep(time.Duration(try) * 5 * time.Millisecond)
		s, before, after, err := readOnce(path, end)
		// A half-written file looks damaged, so damage counts only in a file that has
		// stayed the same since the previous try.
		if before != after || errors.Is(err, ErrDamaged) && before != last {
			last = after
			continue
		}
		contents := result.Contents{Holder: holder(path)}
		if err == nil {
			err = s.decode(&contents, visit)
		}
		return contents, explain(path, err)
	}
	return result.Contents{Holder: holder(path)}, fmt.Errorf("the journal %s %w, which keeps changing it; try again, or ask on the host that runs the plan", path, ErrLocked)
}

// readOnce opens the file anew, which makes NFS revalidate its cache. The snapshot
// is of one commit if before equals after.
func readOnce(path string, end []byte) (s snapshot, before, after fileState, err error) {
	file, err := os.Open(path)
	if err != nil {
		return s, before, after, err
	}
	defer file.Close()
	if err := flock(file, syscall.LOCK_SH); err != nil {
		return s, before, after, err
	}
	before = stateOf(file)
	s, err = readPages(file, end)
	return s, before, stateOf(file), err
}

// fileState changes when a file is written. What cannot be read stays zero.
type fileState struct {
	meta           meta
	size, modified int64
}

func stateOf(file *os.File) (s fileState) {
	s.meta, _ = readMeta(file)
	if info, err := file.Stat(); err == nil {
		s.size, s.modified = info.Size(), info.ModTime().UnixNano()
	}
	return s
}

// While a journal is open, a file with this suffix names the host and the process
// that hold it, for readers on hosts that do not see the lock. A crash leaves it behind.
const holderSuffix = ".holder"

func thisHolder() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s\n%d\n", host, os.Getpid())
}

// holder returns the host that holds the journal, unless that is this one.
func holder(path string) string {
	text, _ := os.ReadFile(path + holderSuffix)
	host, _, whole := strings.Cut(string(text), "\n")
	if !whole || strings.HasPrefix(thisHolder(), host+"\n") {
		return ""
	}
	return host
}
