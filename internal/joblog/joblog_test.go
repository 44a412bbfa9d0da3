package joblog

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t rapid.TB, path string, limit int64) *Writer {
	t.Helper()
	w, err := Open(path, limit)
	must(t, err)
	return w
}

func write(t rapid.TB, w *Writer, text string) {
	t.Helper()
	_, err := w.Write([]byte(text))
	must(t, err)
}

func TestALogIsItsMarkAndTheEndOfWhatWasWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "member", "job.log")
	rapid.Check(t, func(t *rapid.T) {
		must(t, os.RemoveAll(filepath.Dir(path)))
		limit := rapid.Int64Range(1, 600).Draw(t, "limit")
		w := open(t, path, limit)
		defer func() { w.Close() }()
		var written []byte
		var offset int64 // a follower's
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				data := bytes.Repeat(rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "data"), rapid.IntRange(1, 40).Draw(t, "times"))
				write(t, w, string(data))
				written = append(written, data...)
			},
			"reopen": func(t *rapid.T) {
				must(t, w.Close())
				w = open(t, path, limit)
			},
			"follow": func(t *rapid.T) {
				most := rapid.IntRange(1, 300).Draw(t, "most")
				first, err := Read(path, 0, 0)
				must(t, err)
				p, err := Read(path, offset, most)
				must(t, err)
				if p.Start != max(offset, first.Start) || p.Size != int64(len(written)) ||
					!bytes.Equal(p.Data, written[p.Start:min(p.Start+int64(most), p.Size)]) {
					t.Fatalf("from %d of %d, of which %d are gone: %+v", offset, len(written), first.Start, p)
				}
				offset = p.End()
			},
			"": func(t *rapid.T) {
				file, err := os.ReadFile(path)
				must(t, err)
				first, err := Read(path, 0, 0)
				must(t, err)
				mark, kept := "", written[first.Start:]
				if first.Start > 0 {
					mark = Mark(first.Start)
				}
				if string(file) != mark+string(kept) {
					t.Fatalf("the file is %q, want %q", file, mark+string(kept))
				}
				// The mark alone may exceed a tiny limit.
				if int64(len(file)) > max(limit, limit/2+int64(len(mark))) || int64(len(kept)) < min(limit/2, int64(len(written))) {
					t.Fatalf("it has %d bytes, and keeps %d of %d", len(file), len(kept), len(written))
				}
			},
		})
	})
}

func TestAReaderNeverSeesALogHalfShortened(t *testing.T) {
	const total = 100_000
	path := filepath.Join(t.TempDir(), "job.log")
	w := open(t, path, 1000)
	defer w.Close()
	written := bytes.Repeat([]byte("0123456789abcdefg"), total/17)
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < len(written) && err == nil; i += 17 {
			_, err = w.Write(written[i : i+17])
		}
		done <- err
	}()
	for offset, ended := int64(0), false; !ended || offset < int64(len(written)); {
		select {
		case err := <-done:
			must(t, err)
			ended = true
		default:
		}
		p, err := Read(path, offset, 300)
		must(t, err)
		if p.Start < offset || !bytes.Equal(p.Data, written[p.Start:p.End()]) {
			t.Fatalf("from %d: %+v", offset, p)
		}
		offset = p.End()
	}
}

func TestOutputThatResemblesAMarkIsOutput(t *testing.T) {
	for _, text := range []string{
		strings.TrimSpace(Mark(5)), strings.Replace(Mark(5), "5", "+5", 1), Mark(0), Mark(-1), Mark(math.MaxInt64),
	} {
		path := filepath.Join(t.TempDir(), "job.log")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		if p, err := Read(path, 0, 1000); err != nil || p.Start != 0 || string(p.Data) != text {
			t.Errorf("%q gives %+v, %v", text, p, err)
		}
	}
}

func TestALogThatSomebodyEmptiesBeginsAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.log")
	w := open(t, path, 200)
	defer w.Close()
	write(t, w, strings.Repeat("x", 300))
	must(t, os.Truncate(path, 0))
	again := strings.Repeat("y", 150)
	write(t, w, again)
	if p, err := Read(path, 300, 1000); err != nil || p.Start != 0 || string(p.Data) != again {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestOnlyFilesAreRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.log")
	if _, err := Read(path, 0, 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no file: %v", err)
	}
	must(t, syscall.Mkfifo(path, 0o600))
	if _, err := Read(path, 0, 1); err == nil {
		t.Error("a named pipe was read")
	}
}
