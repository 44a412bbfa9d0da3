package via

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/convene-go/convene/internal/plan"
)

// The limits of a plan's files. They are kept in memory, and sent over every connection.
const (
	maxFileBytes = 64 << 20
	maxFiles     = 10_000
)

// A file is a file or folder that goes to the hosts.
type file struct {
	Path string
	Mode fs.FileMode
	Data []byte
}

// readFiles returns the plan's files as they are now, and a digest of them. A link goes as
// what it leads to, and convene's own state stays behind.
func readFiles(p *plan.Plan, stateDir string) (files []file, digest []byte, _ error) {
	folder, sum, size := os.DirFS(p.Dir), sha256.New(), int64(0)
	state, _ := os.Stat(stateDir)
	var add func(name string) error
	add = func(name string) error {
		info, err := fs.Stat(folder, name)
		if err != nil {
			return fmt.Errorf("%q: %w; a path starts at the plan's folder", name, errors.Unwrap(err))
		}
		if path.Base(name) == ".convene" || os.SameFile(info, state) {
			return nil
		}
		if size += info.Size(); size > maxFileBytes || len(files) == maxFiles {
			return fmt.Errorf("with %q they are more than %d MiB or %d files; put large ones on the hosts beforehand", name, maxFileBytes>>20, maxFiles)
		}
		f := file{Path: name, Mode: info.Mode()}
		var entries []fs.DirEntry
		switch {
		case info.IsDir():
			entries, err = fs.ReadDir(folder, name)
		case info.Mode().IsRegular():
			f.Data, err = fs.ReadFile(folder, name)
		default:
			err = fmt.Errorf("%q is neither a file nor a folder; name the others one by one", name)
		}
		files = append(files, f)
		fmt.Fprintf(sum, "%q %v %x\n", f.Path, f.Mode, sha256.Sum256(f.Data))
		for _, entry := range entries {
			if err == nil {
				err = add(path.Join(name, entry.Name()))
			}
		}
		return err
	}
	for _, name := range p.Files {
		if err := add(filepath.ToSlash(name)); err != nil {
			return nil, nil, &plan.Error{File: p.Path, Cause: "files: " + err.Error()}
		}
	}
	return files, sum.Sum(nil), nil
}

// writeFiles replaces each file in one step, since a leftover may be running the old one.
func writeFiles(dir string, files []file) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		if f.Mode.IsDir() {
			err = root.MkdirAll(f.Path, 0o777)
		} else if err = root.MkdirAll(path.Dir(f.Path), 0o777); err == nil {
			draft := ".draft-" + rand.Text()
			if err = root.WriteFile(draft, f.Data, 0o600); err == nil {
				err = cmp.Or(root.Chmod(draft, f.Mode.Perm()), root.Rename(draft, f.Path))
			}
			_ = root.Remove(draft) // if it is still there
		}
		if err != nil {
			return err
		}
	}
	return nil
}
