package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// BenchmarkHandOver is the time from one job of a member to its next, when jobs take
// none. It includes the journal's syncs, unless TMPDIR is in memory.
func BenchmarkHandOver(b *testing.B) {
	for _, backlog := range []int{200, 20_000} {
		b.Run(fmt.Sprint("backlog=", backlog), func(b *testing.B) {
			file := filepath.Join(b.TempDir(), "committees.txt")
			if err := os.WriteFile(file, []byte(strings.Repeat("a b\na c\n", (backlog+b.N)/2+1)), 0o600); err != nil {
				b.Fatal(err)
			}
			var started atomic.Int64
			first, last := make(chan struct{}), make(chan struct{})
			r := newRig(b, fmt.Sprintf("committees: {file: %q}\ncommand: x\nrun_on: first", file), func(environment) act {
				switch started.Add(1) {
				case 1:
					close(first)
				case int64(b.N) + 1:
					close(last)
				}
				return act{}
			}).start()
			<-first
			b.ResetTimer()
			<-last
			b.StopTimer()
			r.stop()
		})
	}
}
