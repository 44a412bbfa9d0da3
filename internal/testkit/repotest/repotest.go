// Package repotest tests the repository as a whole: the direction of its imports,
// the names that it has promised to keep, and its packages for installation. It
// exports what the command's tests need for their part of that.
package repotest

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Root returns the top folder of the repository.
func Root(t *testing.T) string {
	t.Helper()
	dir, err := os.Getwd()
	must(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}

// Copy returns a new folder with what a commit of the working tree would hold.
func Copy(t *testing.T) string {
	t.Helper()
	from, to := Root(t), t.TempDir()
	names, err := exec.Command("git", "-C", from, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	must(t, err)
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), "\x00"), "\x00") {
		info, err := os.Stat(filepath.Join(from, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		must(t, err)
		data, err := os.ReadFile(filepath.Join(from, name))
		must(t, err)
		must(t, os.MkdirAll(filepath.Join(to, filepath.Dir(name)), 0o755))
		must(t, os.WriteFile(filepath.Join(to, name), data, info.Mode()))
	}
	return to
}

// Golden compares a set of lines with api/name, or rewrites that file if
// CONVENE_UPDATE is set.
func Golden(t *testing.T, name string, lines []string) {
	t.Helper()
	if len(lines) == 0 {
		t.Fatalf("found nothing to compare with api/%s", name)
	}
	lines = slices.Compact(slices.Sorted(slices.Values(lines)))
	path := filepath.Join(Root(t), "api", name)
	if os.Getenv("CONVENE_UPDATE") != "" {
		must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
		return
	}
	data, err := os.ReadFile(path)
	must(t, err)
	recorded := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	if gone := without(recorded, lines); gone != "" {
		t.Errorf("api/%s: removing or changing these breaks a promise to users. Bring them back:%s", name, gone)
	}
	if added := without(lines, recorded); added != "" {
		t.Errorf("api/%s: additions are fine, and are then kept for good. Record these with CONVENE_UPDATE=1 go test -run Kept ./...%s", name, added)
	}
}

// without lists the lines that are not among others, indented.
func without(lines, others []string) string {
	var list strings.Builder
	for _, line := range lines {
		if !slices.Contains(others, line) {
			list.WriteString("\n\t" + line)
		}
	}
	return list.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
