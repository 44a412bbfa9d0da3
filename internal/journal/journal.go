// Package journal keeps on disk what has been done.
//
// A journal is one bbolt file that one process holds at a time. It stores
// [result.Record]s, [result.Note]s and a [result.Header], each with a checksum, and gives them no
// meaning: package fleet does. A damaged file is reported and left as it is.
package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/convene-go/convene/internal/result"
)

// What can be wrong with a journal. Test for these with [errors.Is].
var (
	ErrLocked  = errors.New("is in use by another process")
	ErrDamaged = errors.New("is damaged")
)

// Journal is an open journal. It is safe for concurrent use.
type Journal struct {
	path string
	db   *bolt.DB

	committing sync.Mutex // held during a commit, while the next group gathers
	mu         sync.Mutex
	gathering  *group
}

// group is the batches that share one commit.
type group struct {
	batches []result.Batch
	done    chan struct{}
	err     error
}

// patience outlasts a writer that is just closing, or that only leaves a note.
const patience = time.Second

// Open locks the journal at path, creating it and its folder if need be. It
// checks the whole file and passes each record to visit.
func Open(path string, visit func(*result.Record)) (*Journal, result.Contents, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, result.Contents{}, fmt.Errorf("cannot create the journal %s: %w", path, err)
		}
	}
	db, err := lock(path)
	if err != nil {
		return nil, result.Contents{}, explain(path, err)
	}
	contents, err := load(db, visit)
	if err != nil {
		db.Close()
		return nil, result.Contents{}, explain(path, err)
	}
	return &Journal{path: path, db: db}, contents, nil
}

// lock opens the file for writing. It soon gives up on another writer, but waits
// longer for readers, such as "convene status".
func lock(path string) (db *bolt.DB, err error) {
	for range 30 {
		// Opening to write trusts the file's pages, so they are checked before that.
		if db, err = openChecked(path, patience); err != nil {
			return nil, err
		}
		db.Close()
		// Without a stored list of free pages a commit writes less, and there is no
		// list whose damage could hand out a page that is in use.
		db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: patience, NoFreelistSync: true, FreelistType: bolt.FreelistMapType})
		if !errors.Is(err, bolterrors.ErrTimeout) {
			break
		}
	}
	return db, err
}

// Read is like [Open] for one who only looks. It does not wait for a lock.
func Read(path string, visit func(*result.Record)) (result.Contents, error) {
	db, err := openChecked(path, time.Nanosecond)
	if err != nil {
		return result.Contents{}, explain(path, err)
	}
	defer db.Close()
	contents, err := load(db, visit)
	return contents, explain(path, err)
}

// ReadHeader is like [Read] for one who needs nothing else.
func ReadHeader(path string) (result.Header, error) {
	db, err := openChecked(path, time.Nanosecond)
	if err != nil {
		return result.Header{}, explain(path, err)
	}
	defer db.Close()
	var ix index
	err = view(db, ix.read)
	return ix.Header, explain(path, err)
}

// create builds the file under another name, so that a crash or a full disk
// leaves no half-made journal.
func create(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, ".draft-*")
	if err != nil {
		return err
	}
	draft.Close()
	defer os.Remove(draft.Name())
	db, err := bolt.Open(draft.Name(), 0o600, &bolt.Options{NoFreelistSync: true})
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(initialize), db.Close()); err != nil {
		return err
	}
	// A link never replaces the journal of a process that was quicker, but not
	// every file system has links.
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(draft.Name(), path); err != nil {
			return err
		}
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// Write returns once b is on disk. Writes that arrive during a commit share the
// next one, and a lone write waits for nobody. After an error the journal holds
// what it held before.
func (j *Journal) Write(b result.Batch) error {
	j.mu.Lock()
	g, leads := j.gathering, j.gathering == nil
	if leads {
		g = &group{done: make(chan struct{})}
		j.gathering = g
	}
	g.batches = append(g.batches, b)
	j.mu.Unlock()

	if leads {
		j.committing.Lock()
		j.mu.Lock()
		j.gathering = nil
		j.mu.Unlock()
		g.err = guarded(func() error {
			return j.db.Update(func(tx *bolt.Tx) error { return store(tx, g.batches) })
		})
		j.committing.Unlock()
		close(g.done)
	}
	<-g.done
	if g.err != nil && !errors.Is(g.err, ErrDamaged) {
		return fmt.Errorf("cannot write the journal %s: %w; it keeps what was recorded before, so make room or repair the disk and run again", j.path, g.err)
	}
	return explain(j.path, g.err)
}

// Records returns the records of those keys that have one, in order.
func (j *Journal) Records(keys []result.Key) ([]*result.Record, error) {
	records := make([]*result.Record, 0, len(keys))
	err := view(j.db, func(b *bolt.Bucket) error {
		for _, k := range keys {
			key := recordKey(k)
			if value := b.Get(key); value != nil {
				r := new(result.Record)
				if err := unseal(key, value, r); err != nil {
					return err
				}
				records = append(records, r)
			}
		}
		return nil
	})
	return records, explain(j.path, err)
}

// Close releases the journal.
func (j *Journal) Close() error { return j.db.Close() }
