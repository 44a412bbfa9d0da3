package journal

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/convene-go/convene/internal/result"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *Journal {
	t.Helper()
	j, _, err := Open(path, func(*result.Record) {})
	must(t, err)
	t.Cleanup(func() { j.Close() })
	return j
}

func read(path string) (b result.Batch, err error) {
	contents, err := Read(path, func(r *result.Record) { b.Records = append(b.Records, r) })
	b.Header, b.Notes = &contents.Header, contents.Notes
	return b, err
}

// sample sets every field. It is what testdata/version1.db.gz holds.
func sample() result.Batch {
	at := time.Date(2026, 3, 1, 22, 0, 0, 123456789, time.UTC)
	return result.Batch{
		Header: &result.Header{Members: []string{"a"}, Commands: result.Digest{7}, Fence: 9, Closed: true, Clean: true},
		Notes:  []result.Note{{Topic: result.Next, Subject: "x", Version: 2, On: true, Since: at, Period: 3, Epoch: 4, Fence: 5}, {Topic: result.Pause, Version: 1}},
		Records: []*result.Record{
			{
				Key: result.Key{Committee: result.Digest{1}, Meeting: 77, Fence: 8, Member: "a"}, Period: 3, Epoch: 4, Rerun: 5, Number: 2, Began: at, Ended: at.Add(time.Minute), Verdict: result.Failed,
				Result: result.Result{
					Outcome: result.TimedOut, Idle: true, Role: "server", Step: "ready", Exit: 3, Signal: "SIGKILL", Cause: "timed out",
					Output: "not UTF-8: \xff\n", Log: "logs/a.log", Numbers: map[string]float64{"gbps": 9.41},
				},
			},
			{Key: result.Key{Committee: result.Digest{2}, Meeting: 78, Fence: 9, Member: "a"}, Began: at},
		},
	}
}

func numbered(i int) *result.Record {
	return &result.Record{Key: result.Key{Fence: uint64(i), Member: "a"}, Result: result.Result{Outcome: result.Succeeded, Output: strings.Repeat("x", 100+i%7*i)}}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "j.db")
	j, want := open(t, path), sample()
	must(t, j.Write(want))
	records, err := j.Records([]result.Key{{Member: "unknown"}, want.Records[0].Key})
	if err != nil || !reflect.DeepEqual(records, want.Records[:1]) {
		t.Errorf("Records = %v, %v", records, err)
	}
	must(t, j.Close())
	if got, err := read(path); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("left behind: %v", files)
	}
}

func TestVersion1StaysReadable(t *testing.T) {
	packed, err := os.ReadFile("testdata/version1.db.gz")
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	data, err := io.ReadAll(r)
	must(t, err)
	path := filepath.Join(t.TempDir(), "j.db")
	must(t, os.WriteFile(path, data, 0o600))
	j := open(t, path)
	must(t, j.Write(result.Batch{Records: sample().Records})) // under the same keys, or there would be four
	must(t, j.Close())
	if got, err := read(path); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("after writing: %+v, %v", got, err)
	}
	must(t, os.WriteFile(path, data, 0o600))
	if got, err := read(path); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("as it was: %+v, %v", got, err)
	}
}

func TestALaterVersionIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j.db")
	j := open(t, path)
	must(t, j.db.Update(func(tx *bolt.Tx) error {
		return tx.Bucket(bucketName).Put(indexKey, seal(indexKey, &index{Version: 2}))
	}))
	must(t, j.Close())
	if _, err := read(path); err == nil || !strings.Contains(err.Error(), "format version 2") {
		t.Errorf("got %v", err)
	}
}

func TestForgettingKeepsTheFenceAndTheNotes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j.db")
	j := open(t, path)
	must(t, j.Write(sample()))
	must(t, j.Write(result.Batch{Forget: true, Header: &result.Header{Clean: true}, Fence: 3}))
	must(t, j.Close())
	got, err := read(path)
	if err != nil || len(got.Records) != 0 || len(got.Notes) != 2 || got.Header.Fence != 9 {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestTwoCannotShareAJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "j.db")
		open(t, path)
		if _, _, err := Open(path, func(*result.Record) {}); !errors.Is(err, ErrLocked) {
			t.Errorf("Open: %v", err)
		}
		if _, err := read(path); !errors.Is(err, ErrLocked) {
			t.Errorf("Read: %v", err)
		}
	})
}

func TestASlowReaderKeepsNoWriterOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "j.db")
		must(t, open(t, path).Close())
		reader, err := openChecked(path, patience)
		must(t, err)
		time.AfterFunc(5*patience, func() { reader.Close() })
		open(t, path)
	})
}

func TestWritersThatWaitShareOneCommit(t *testing.T) {
	j := open(t, filepath.Join(t.TempDir(), "j.db"))
	commits := func() (id int) {
		must(t, j.db.View(func(tx *bolt.Tx) error { id = tx.ID(); return nil }))
		return id
	}
	before := commits()
	j.committing.Lock()
	var writers sync.WaitGroup
	var keys []result.Key
	for i := range 50 {
		keys = append(keys, numbered(i).Key)
		writers.Go(func() {
			if err := j.Write(result.Batch{Records: []*result.Record{numbered(i)}}); err != nil {
				t.Error(err)
			}
		})
	}
	for waiting := 0; waiting < 50; {
		j.mu.Lock()
		if j.gathering != nil {
			waiting = len(j.gathering.batches)
		}
		j.mu.Unlock()
	}
	j.committing.Unlock()
	writers.Wait()
	if records, _ := j.Records(keys); len(records) != 50 || commits() != before+1 {
		t.Errorf("%d records in %d commits", len(records), commits()-before)
	}
}

func TestDamageIsReportedOrHarmless(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j.db")
	j, b := open(t, path), sample()
	for i := range 60 {
		b.Records = append(b.Records, numbered(100+i))
	}
	must(t, j.Write(b))
	must(t, j.Write(result.Batch{Records: []*result.Record{numbered(1000)}}))
	size := j.db.Info().PageSize
	must(t, j.Close())
	want, err := read(path)
	must(t, err)
	sound, err := os.ReadFile(path)
	must(t, err)
	sound = sound[:(len(bytes.TrimRight(sound, "\x00"))/size+1)*size]

	r := rand.New(rand.NewPCG(1, 2))
	reported := 0
	for trial := range 400 {
		data := bytes.Clone(sound)
		page := r.IntN(len(data)/size) * size
		switch {
		case trial < 3:
			data = [][]byte{{}, []byte("some other file\n"), data[:size+10]}[trial]
		case trial%10 == 0:
			data = data[:page]
		case trial%10 == 1:
			clear(data[page : page+size])
		case trial%10 < 4:
			data[page+r.IntN(size)] ^= 1 << r.IntN(8)
		default: // where the structure is
			data[page+r.IntN(80)] ^= 1 << r.IntN(8)
		}
		must(t, os.WriteFile(path, data, 0o600))
		var got []*result.Record
		j, contents, err := Open(path, func(r *result.Record) { got = append(got, r) })
		if err == nil {
			must(t, j.Close())
			if !reflect.DeepEqual(result.Batch{Records: got, Notes: contents.Notes, Header: &contents.Header}, want) {
				t.Fatalf("trial %d: the contents changed in silence", trial)
			}
			continue
		}
		reported++
		if after, _ := os.ReadFile(path); !errors.Is(err, ErrDamaged) || !bytes.Equal(after, data) {
			t.Fatalf("trial %d: %v; file unchanged: %v", trial, err, bytes.Equal(after, data))
		}
	}
	if reported < 200 {
		t.Errorf("only %d trials did damage", reported)
	}
}

// limitFiles stands in for a full disk until the function that it returns is called.
func limitFiles(t *testing.T, size uint64) func() {
	var old syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: old.Max}))
	return func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }
}

func TestAFullDiskDestroysNothing(t *testing.T) {
	// The limit binds a whole process, and would hit the log that "go test" keeps.
	if os.Getenv("JOURNAL_TEST_CHILD") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "JOURNAL_TEST_CHILD=1", "GORACE=atexit_sleep_ms=0")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	path := filepath.Join(t.TempDir(), "j.db")
	restore := limitFiles(t, 10_000)
	_, _, err := Open(path, func(*result.Record) {})
	restore()
	if files, _ := os.ReadDir(filepath.Dir(path)); err == nil || len(files) > 0 {
		t.Fatalf("creating gave %v and left %v", err, files)
	}

	j, written := open(t, path), 0
	restore = limitFiles(t, 100_000)
	for err = nil; err == nil; written++ {
		err = j.Write(result.Batch{Records: []*result.Record{numbered(1000 + written)}})
	}
	restore()
	if !strings.Contains(err.Error(), "cannot write the journal "+path) {
		t.Errorf("writing gave %v", err)
	}
	must(t, j.Write(result.Batch{Records: []*result.Record{numbered(1)}}))
	must(t, j.Close())
	if got, err := read(path); err != nil || len(got.Records) != written {
		t.Errorf("%d records of %d, %v", len(got.Records), written, err)
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, writers := range []int{1, 256} {
		b.Run(fmt.Sprint(writers, " writers"), func(b *testing.B) {
			j := open(b, filepath.Join(b.TempDir(), "j.db"))
			var wg sync.WaitGroup
			for w := range writers {
				wg.Go(func() {
					for i := w; i < b.N; i += writers {
						if err := j.Write(result.Batch{Records: []*result.Record{{Key: result.Key{Fence: uint64(i)}, Began: time.Now()}}}); err != nil {
							b.Error(err)
						}
					}
				})
			}
			wg.Wait()
		})
	}
}
