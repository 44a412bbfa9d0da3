// Package journal keeps on disk what has been done.
//
// A journal is one bbolt file that one process holds at a time. It stores
// [result.Record]s, [result.Note]s and a [result.Header], each with a checksum, and
// does not interpret them. A damaged file is reported and left as it is.
package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/convene-go/convene/internal/result"
)

// Journal is an open journal. It is safe for concurrent use; its calls take turns.
type Journal struct {
	path string
	file *os.File // the descriptor that db uses

	mu      sync.Mutex
	touched int      // records, since the last eviction
	db      *bolt.DB // nil once closed, or after a panic that may have left it locked
	last    mark     // the last commit known to be in the file
	tried   mark     // the last commit that was begun
	err     error    // why the journal can no longer be used
}

// Open locks the journal at path, creating it and its folder if need be. It
// checks the whole file and passes each record to visit.
func Open(path string, visit func(*result.Record)) (*Journal, result.Contents, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, result.Contents{}, notKept{fmt.Errorf("cannot create the journal %s: %w", path, err)}
		}
	}
	j, contents := &Journal{path: path}, result.Contents{Holder: holder(path)}
	if err := j.open(&contents, visit); err != nil {
		j.file.Close()
		err = explain(path, err)
		if _, system := errors.AsType[syscall.Errno](err); system {
			err = notKept{err}
		}
		return nil, result.Contents{}, err
	}
	_ = os.WriteFile(path+holderSuffix, []byte(thisHolder()), 0o666) // only a hint to readers
	return j, contents, nil
}

func (j *Journal) open(contents *result.Contents, visit func(*result.Record)) (err error) {
	if j.file, err = os.OpenFile(j.path, os.O_RDWR, 0); err != nil {
		return err
	}
	if err := lock(j.file); err != nil {
		return err
	}
	s, err := readPages(j.file, nil)
	if err != nil {
		return err
	}
	if j.last, err = s.mark(); err != nil {
		return err
	}
	if err := s.decode(contents, visit); err != nil {
		return err
	}
	return guarded(func() (err error) {
		// Without a stored list of free pages a commit writes less, and there is no
		// list whose damage could hand out a page that is in use.
		j.db, err = bolt.Open(j.path, 0, &bolt.Options{
			NoFreelistSync: true, FreelistType: bolt.FreelistMapType,
			OpenFile: func(string, int, fs.FileMode) (*os.File, error) { return j.file, nil },
		})
		return err
	})
}

// patience is how long Open waits for another writer, which may be about to close.
// It waits 30 times as long for readers, such as "convene status".
const patience = time.Second

func lock(file *os.File) error {
	const step = patience / 20
	for left := 30 * patience; left > 0; left -= step {
		if err := flock(file, syscall.LOCK_EX); !errors.Is(err, ErrLocked) {
			return err
		}
		if flock(file, syscall.LOCK_SH) != nil { // only a writer keeps a reader out
			left -= 29 * step
		}
		_ = flock(file, syscall.LOCK_UN) // or two that wait would keep each other out
		time.Sleep(step)
	}
	return ErrLocked
}

func flock(file *os.File, how int) error {
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrLocked
	}
	return err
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
	// Unlike a rename, a link never replaces a journal that another process has just
	// created. But not every file system has links.
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(draft.Name(), path); err != nil {
			return err
		}
	}
	return syncFolder(dir)
}

func syncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// Write applies the batches in order in one commit, and returns once that is on
// disk. It does what [Journal.Check] does, both before and after. A failure never
// leaves part of a commit, and is [ErrNotKept].
func (j *Journal) Write(batches ...result.Batch) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.check(); err != nil {
		return err
	}
	err := j.transact(true, func(tx *bolt.Tx) error {
		j.tried = mark{uint64(tx.ID()), rand.Uint64()}
		if err := store(tx, j.tried.nonce, batches); err != nil {
			return err
		}
		for _, b := range batches {
			j.touch(tx, len(b.Records)+len(b.Drop))
		}
		return tx.Commit()
	})
	switch {
	case err == nil:
		j.last = j.tried
	case errors.Is(err, ErrDamaged): // it was sound when opened, so something else has written to it
		err = notKept{explain(j.path, err)}
	default:
		err = notKept{fmt.Errorf("cannot write the journal %s: %w; it keeps what was recorded before, so make room or repair the disk and run again", j.path, err)}
	}
	return cmp.Or(j.check(), err)
}

// touch counts records that are read or written. They lie all over the file, so in time all of
// a large one would be resident, unless its pages are evicted now and then.
func (j *Journal) touch(tx *bolt.Tx, records int) {
	const large, every = 16 << 20, 256
	j.touched += records
	if j.touched >= every && tx.Size() > large {
		j.touched = 0
		evict(j.db.Info().Data, tx.Size())
	}
}

// transact runs do in a transaction, which it rolls back unless do commits it. After
// a panic it abandons the database instead: bbolt's own rollback would read the bad
// pages again in a goroutine where nothing recovers.
func (j *Journal) transact(writable bool, do func(*bolt.Tx) error) (err error) {
	panicked := guarded(func() error {
		var tx *bolt.Tx
		if tx, err = j.db.Begin(writable); err == nil {
			err = do(tx)
			_ = tx.Rollback() // fails only after a commit
		}
		return nil
	})
	if panicked != nil {
		j.db, j.err = nil, cmp.Or[error](j.check(), notKept{explain(j.path, panicked)})
	}
	return cmp.Or(panicked, err)
}

// Records returns the records of those keys that have one, in order.
func (j *Journal) Records(keys []result.Key) ([]*result.Record, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.check(); err != nil {
		return nil, err
	}
	records := make([]*result.Record, 0, len(keys))
	err := j.transact(false, func(tx *bolt.Tx) error {
		j.touch(tx, len(keys))
		b := tx.Bucket(bucketName)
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
	return records, cmp.Or(j.check(), explain(j.path, err))
}

// Close does what [Journal.Check] does, and releases the journal whatever it finds.
// A second call does nothing.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		return nil
	}
	err := j.check()
	if text, _ := os.ReadFile(j.path + holderSuffix); string(text) == thisHolder() {
		os.Remove(j.path + holderSuffix)
	}
	if j.db != nil {
		err = cmp.Or(err, j.db.Close())
	} else { // the abandoned database's memory map would keep the lock
		err = cmp.Or(err, flock(j.file, syscall.LOCK_UN), j.file.Close())
	}
	j.file, j.db, j.err = nil, nil, fmt.Errorf("the journal %s is closed", j.path)
	return err
}
