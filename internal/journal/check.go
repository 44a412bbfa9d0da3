package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// ErrTaken marks the failures of [Journal.Check]. The lock then keeps no other process out.
var ErrTaken = errors.New("while in use")

// Saved returns the copies that were saved of a journal when it was taken away.
func Saved(path string) (copies []string) {
	files, _ := os.ReadDir(filepath.Dir(path))
	for _, file := range files {
		if strings.HasPrefix(file.Name(), filepath.Base(path)+".saved-") {
			copies = append(copies, filepath.Join(filepath.Dir(path), file.Name()))
		}
	}
	return copies
}

// mark identifies a commit. The nonce tells it from the commit of the same number
// in a copy of the file that has been written since.
type mark struct{ commit, nonce uint64 }

// Check returns an error that is [ErrNotKept] if the file at the journal's path is no
// longer the one that was opened, or no longer ends with this process's last commit.
// From then on every method returns that error. Check reads a few pages whatever the
// journal's size, and waits for a Write that is under way.
func (j *Journal) Check() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.check()
}

func (j *Journal) check() error {
	if j.err != nil {
		return j.err
	}
	changed := j.checkContents()
	opened, _ := j.file.Stat()
	var cause string
	switch found, err := os.Stat(j.path); {
	case errors.Is(err, fs.ErrNotExist):
		cause = "was deleted or moved"
	case err != nil:
		cause = fmt.Sprintf("went out of reach (%v)", err)
	case opened != nil && !os.SameFile(opened, found):
		cause = "was replaced"
	case errors.Is(changed, ErrDamaged):
		cause = "was overwritten, cut short or written by another process"
	case changed != nil:
		cause = fmt.Sprintf("became unreadable (%v)", changed)
	default:
		return nil
	}
	remedy := "what it lacks will be done again; stop convene before restoring a journal, and never run one agent on two hosts"
	if changed == nil {
		if saved, err := j.saveCopy(); err == nil {
			remedy = fmt.Sprintf("all that it held is saved as %s: to go on from there, move that file into its place while convene is stopped", saved)
		} else {
			remedy = fmt.Sprintf("no copy could be saved (%v), so put it back while convene is stopped, or its work will be done again", err)
		}
	}
	j.err = notKept{fmt.Errorf("the journal %s %s %w; %s", j.path, cause, ErrTaken, remedy)}
	return j.err
}

// checkContents does not go through bbolt, which crashes on a file that has shrunk.
func (j *Journal) checkContents() error {
	s, err := readPages(j.file, []byte{indexPrefix + 1})
	if err != nil {
		return err
	}
	found, err := s.mark()
	if err == nil && found != j.last && found != j.tried {
		return ErrDamaged
	}
	j.last = found // a commit can be reported as failed and yet be in the file
	return err
}

// saveCopy copies the open file to a new name beside the journal's path.
func (j *Journal) saveCopy() (string, error) {
	dir := filepath.Dir(j.path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	saved, err := os.CreateTemp(dir, filepath.Base(j.path)+".saved-*")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(saved, io.NewSectionReader(j.file, 0, math.MaxInt64))
	if err := cmp.Or(err, saved.Sync(), saved.Close(), syncFolder(dir)); err != nil {
		os.Remove(saved.Name())
		return "", err
	}
	return saved.Name(), nil
}
