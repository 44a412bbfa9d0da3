package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

func damage(what string) error { return fmt.Errorf("%w (%s)", ErrDamaged, what) }

// explain adds the file and the remedy to an error, if there is one.
func explain(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("the journal %s %w: this plan is running already; see 'convene status'", path, ErrLocked)
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("the journal %s %w and has been left as it is; restore it from a backup, or move it away to go on without it", path, err)
	}
	return fmt.Errorf("cannot read the journal %s: %w", path, err)
}

// guarded turns into an error the panics and memory faults with which bbolt
// meets a bad page.
func guarded(do func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damage(fmt.Sprint(cause))
		}
	}()
	return do()
}

// openChecked opens the file for reading, if its pages form a sound tree.
func openChecked(path string, wait time.Duration) (db *bolt.DB, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() == 0 {
		return nil, damage("it is empty")
	}
	err = guarded(func() (err error) {
		db, err = bolt.Open(path, 0, &bolt.Options{ReadOnly: true, Timeout: wait})
		var system syscall.Errno
		var access *fs.PathError
		switch {
		case err == nil:
			return checkPages(file, db.Info().PageSize)
		case errors.Is(err, bolterrors.ErrTimeout), errors.As(err, &system), errors.As(err, &access):
			return err
		}
		return damage(err.Error())
	})
	if err != nil && db != nil {
		db.Close()
	}
	return db, err
}

// The layout of a bbolt file, version 2. Its own check cannot serve: on a bad
// page it panics in another goroutine, on a cycle it never returns, and opening
// passes over a bad newest meta page, which loses the last commit in silence.
const (
	pageHeader  = 16 // id 8, flags 2, count 2, overflow 4
	elementSize = 16 // of a branch: position 4, key 4, child 8; of a leaf: flags 4, position 4, key 4, value 4
	metaSize    = 64 // root at 16, pages at 40, transaction at 48, checksum at 56
	branchPage  = 1
	leafPage    = 2
	bucketEntry = 1
	bucketSize  = 16 // root 8, sequence 8; with root 0 the page itself follows
)

var native = binary.NativeEndian

type pageWalk struct {
	file *os.File
	size uint64
	seen []bool
}

// checkPages must run guarded: a position outside its page is a panic.
func checkPages(file *os.File, pageSize int) error {
	var newest []byte
	for page := range 2 {
		meta := make([]byte, metaSize)
		if _, err := file.ReadAt(meta, int64(page*pageSize+pageHeader)); err != nil {
			return damage("it is cut short")
		}
		sum := fnv.New64a()
		sum.Write(meta[:56])
		if sum.Sum64() != native.Uint64(meta[56:]) {
			return damage("a meta page fails its checksum")
		}
		if newest == nil || native.Uint64(meta[48:]) > native.Uint64(newest[48:]) {
			newest = meta
		}
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	pages := native.Uint64(newest[40:])
	if pages > uint64(info.Size())/uint64(pageSize) {
		return damage("it is cut short")
	}
	w := pageWalk{file: file, size: uint64(pageSize), seen: make([]bool, pages)}
	return w.page(native.Uint64(newest[16:]), nil, nil)
}

// page checks a subtree, whose keys must lie from low up to high (nil: no limit).
func (w *pageWalk) page(id uint64, low, high []byte) error {
	var page []byte
	for n, last := id, id; n <= last; n++ {
		if n < 2 || n >= uint64(len(w.seen)) || w.seen[n] {
			return damage(fmt.Sprintf("page %d is out of place", n))
		}
		w.seen[n] = true
		page = append(page, make([]byte, w.size)...)
		if _, err := w.file.ReadAt(page[(n-id)*w.size:], int64(n*w.size)); err != nil {
			return err
		}
		last = id + uint64(native.Uint32(page[12:]))
	}
	if native.Uint64(page) != id {
		return damage(fmt.Sprintf("page %d is overwritten", id))
	}
	return w.elements(page, low, high)
}

func (w *pageWalk) elements(page, low, high []byte) error {
	kind, count := native.Uint16(page[8:]), int(native.Uint16(page[10:]))
	if kind != leafPage && (kind != branchPage || count == 0) {
		return damage("a page is of no known kind")
	}
	element := func(i int) (head, key, rest []byte) {
		if i == count {
			return nil, high, nil
		}
		head = page[pageHeader+i*elementSize:]
		where := head
		if kind == leafPage {
			where = head[4:]
		}
		rest = head[native.Uint32(where):]
		length := native.Uint32(where[4:])
		return head, rest[:length], rest[length:]
	}
	for i := range count {
		head, key, rest := element(i)
		_, next, _ := element(i + 1)
		var err error
		switch {
		case bytes.Compare(key, low) < 0, next != nil && bytes.Compare(key, next) >= 0:
			err = damage("its keys are out of order")
		case kind == branchPage:
			err = w.page(native.Uint64(head[8:]), key, next)
		case native.Uint32(head)&bucketEntry == 0:
		case native.Uint64(rest) == 0:
			err = w.elements(rest[bucketSize:native.Uint32(head[12:])], nil, nil)
		default:
			err = w.page(native.Uint64(rest), nil, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
