package plan

import (
	_ "embed" // for the two files below
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Schema is the JSON Schema of a plan, for editors.
//
//go:embed schema.json
var Schema string

//go:embed starter.yaml
var starter string

// WriteStarter writes a commented plan that runs as it is, and returns its path:
// the one given, or plan.yaml in it if that is a folder. It never overwrites.
func WriteStarter(path string) (string, error) {
	if isFolder(path) {
		path = filepath.Join(path, "plan.yaml")
	}
	return path, create(path, starter, 0o666)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || strings.HasSuffix(path, "/")
}

// create writes a new file whole or not at all, and makes its folder.
func create(path, text string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is; give another name", path)
	} else if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	if err := errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
