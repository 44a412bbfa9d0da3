package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
)

// The layout of a bbolt file, version 2. A file is read from here until it is known
// to be sound, since recover cannot contain what bbolt does with a bad page: a cycle
// overflows the stack, and a bad key length faults in a goroutine of its own. It
// also ignores a bad newest meta page, which loses the last commit in silence.
const (
	pageHeader  = 16 // id 8, flags 2, count 2, overflow 4
	elementSize = 16 // of a branch: position 4, key 4, child 8; of a leaf: flags 4, position 4, key 4, value 4
	metaSize    = 64 // page size at 8, root at 16, pages at 40, transaction at 48, checksum at 56
	branchPage  = 1
	leafPage    = 2
	bucketEntry = 1
	bucketSize  = 16 // root 8, sequence 8; with root 0 the page itself follows
)

var native = binary.NativeEndian

// meta describes a commit.
type meta struct{ pageSize, root, pages, commit uint64 }

// readMeta checks both meta pages and returns the newer.
func readMeta(file *os.File) (newest meta, err error) {
	info, err := file.Stat()
	if err != nil {
		return meta{}, err
	}
	if info.Size() == 0 {
		return meta{}, damage("it is empty")
	}
	for page := range uint64(2) {
		b, sum := make([]byte, metaSize), fnv.New64a()
		if err := readAt(file, b, page*newest.pageSize+pageHeader); err != nil {
			return meta{}, err
		}
		sum.Write(b[:56])
		if sum.Sum64() != native.Uint64(b[56:]) {
			return meta{}, damage("a meta page fails its checksum")
		}
		if commit := native.Uint64(b[48:]); commit >= newest.commit {
			newest = meta{uint64(native.Uint32(b[8:])), native.Uint64(b[16:]), native.Uint64(b[40:]), commit}
		}
	}
	if newest.pages*newest.pageSize > uint64(info.Size()) {
		return meta{}, damage("it is cut short")
	}
	return newest, nil
}

func readAt(file *os.File, b []byte, offset uint64) error {
	_, err := file.ReadAt(b, int64(offset))
	if errors.Is(err, io.EOF) {
		return damage("it is cut short")
	}
	return err
}

type entry struct{ key, value []byte }

// snapshot is a copy of one commit's entries, in order.
type snapshot struct {
	meta
	entries []entry
	partial bool // reading stopped before the last entry
}

// readPages copies the entries whose keys are less than end (nil: all of them). It
// reads no page twice, so it returns whatever the file holds or becomes meanwhile.
func readPages(file *os.File, end []byte) (s snapshot, err error) {
	w := pageWalk{file: file, end: end, seen: map[uint64]bool{}}
	if w.meta, err = readMeta(file); err == nil {
		err = guarded(func() error { return w.page(w.root, nil, nil, false) })
	}
	return w.snapshot, err
}

// pageWalk must run guarded: a position outside its page is a panic.
type pageWalk struct {
	snapshot
	file *os.File
	end  []byte
	seen map[uint64]bool
}

// page reads a subtree, whose keys must lie from low up to high (nil: no limit).
// It collects the entries if the subtree is part of the journal's bucket.
func (w *pageWalk) page(id uint64, low, high []byte, collect bool) error {
	var page []byte
	for n, last := id, id; n <= last; n++ {
		if n < 2 || n >= w.pages || w.seen[n] {
			return damage(fmt.Sprintf("page %d is out of place", n))
		}
		w.seen[n] = true
		page = append(page, make([]byte, w.pageSize)...)
		if err := readAt(w.file, page[(n-id)*w.pageSize:], n*w.pageSize); err != nil {
			return err
		}
		last = id + uint64(native.Uint32(page[12:]))
	}
	if native.Uint64(page) != id {
		return damage(fmt.Sprintf("page %d is overwritten", id))
	}
	return w.elements(page, low, high, collect)
}

func (w *pageWalk) elements(page, low, high []byte, collect bool) error {
	kind, count := native.Uint16(page[8:]), int(native.Uint16(page[10:]))
	if kind != leafPage && (kind != branchPage || count == 0) {
		return damage("a page is of no known kind")
	}
	element := func(i int) (head, key, value []byte) {
		if i == count {
			return nil, high, nil
		}
		head = page[pageHeader+i*elementSize:]
		where, size := head, uint32(0)
		if kind == leafPage {
			where, size = head[4:], native.Uint32(head[12:])
		}
		rest := head[native.Uint32(where):]
		length := native.Uint32(where[4:])
		return head, rest[:length], rest[length:][:size:size]
	}
	for i := 0; i < count && !w.partial; i++ {
		head, key, value := element(i)
		_, next, _ := element(i + 1)
		var err error
		switch {
		case bytes.Compare(key, low) < 0, next != nil && bytes.Compare(key, next) >= 0:
			err = damage("its keys are out of order")
		case collect && w.end != nil && bytes.Compare(key, w.end) >= 0:
			w.partial = true
		case kind == branchPage:
			err = w.page(native.Uint64(head[8:]), key, next, collect)
		case native.Uint32(head)&bucketEntry == 0:
			if collect {
				w.entries = append(w.entries, entry{key, value})
			}
		case native.Uint64(value[:bucketSize]) == 0:
			err = w.elements(value[bucketSize:], nil, nil, bytes.Equal(key, bucketName))
		default:
			err = w.page(native.Uint64(value), nil, nil, bytes.Equal(key, bucketName))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
