//go:build ci && linux

package fleettest

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/verify/spec"
)

// beatingJobs is the part of a plan that runs testdata/job.bash on every member.
const beatingJobs = `
command: [bash, ../job.bash]
cleanup: [bash, ../job.bash, cleanup]
`

// job is what one member ran in one meeting, by its own account. Its span is in
// microseconds, from its first beat to its last, or to that of its cleanup.
type job struct {
	spec.Span
	member, committee string
	fence             uint64
	done, cleaned     bool
}

// beats follows the file in which the jobs of all hosts say that they are alive.
type beats struct {
	t *testing.T

	mu      sync.Mutex
	file    *bufio.Reader
	partial string
	jobs    map[[2]string]*job // by meeting and member
	latest  map[string]*job    // by member
}

// listen readies the lab for beatingJobs.
func (l *lab) listen() *beats {
	l.Write("job.bash", read(l.T, "testdata/job.bash"))
	l.Write("beats", "")
	if err := syscall.Mkfifo(l.Path("silence"), 0o600); err != nil {
		l.T.Fatal(err)
	}
	f, err := os.Open(l.Path("beats"))
	if err != nil {
		l.T.Fatal(err)
	}
	l.T.Cleanup(func() { f.Close() })
	return &beats{t: l.T, file: bufio.NewReader(f), jobs: map[[2]string]*job{}, latest: map[string]*job{}}
}

// calm makes every job end at once, from now on.
func (l *lab) calm() { l.Write("calm", "") }

func (b *beats) catchUp() {
	for {
		text, err := b.file.ReadString('\n')
		b.partial += text
		if err == io.EOF {
			return
		}
		var beat job
		var kind, members string
		if _, err := fmt.Sscan(b.partial, &kind, &beat.Start, &beat.Meeting, &beat.fence, &beat.committee, &members, &beat.member); err != nil {
			b.t.Fatalf("the beat %q: %v", b.partial, err)
		}
		b.partial, beat.Members = "", strings.Split(members, ",")
		key := [2]string{beat.Meeting, beat.member}
		if b.jobs[key] == nil {
			b.jobs[key], b.latest[beat.member] = &beat, &beat
		}
		j := b.jobs[key]
		j.End, j.done, j.cleaned = max(j.End, beat.Start), j.done || kind == "done", j.cleaned || kind == "cleanup"
	}
}

// working reports whether a member has a job now.
func (b *beats) working(member string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.catchUp()
	j := b.latest[member]
	return j != nil && !j.done && !j.cleaned && time.Since(time.UnixMicro(j.End)) < 200*time.Millisecond
}

// all returns the jobs so far, in the order in which they began.
func (b *beats) all() []*job {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.catchUp()
	return slices.SortedFunc(maps.Values(b.jobs), func(x, y *job) int { return int(x.Start - y.Start) })
}

func overlap(jobs []*job) error {
	var spans []spec.Span
	for _, j := range jobs {
		spans = append(spans, j.Span)
	}
	return spec.CheckSpans(spans)
}
