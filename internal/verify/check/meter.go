package check

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/convene-go/convene/internal/verify/check/search"
)

// Meter shows a search's progress: on a terminal as one line that changes, and
// elsewhere as a line every few seconds.
type Meter struct {
	out         io.Writer
	terminal    bool
	start, last time.Time
}

// NewMeter returns a meter whose clock starts now.
func NewMeter(out io.Writer) *Meter {
	file, ok := out.(*os.File)
	now := time.Now()
	return &Meter{out, ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb", now, now}
}

const eraseLine = "\r\x1b[K"

// Show serves as [search.Options.Progress].
func (m *Meter) Show(p search.Progress) {
	if !m.terminal && time.Since(m.last) < 5*time.Second {
		return
	}
	m.last = time.Now()
	work := Count(int64(p.States-p.Explored)) + " to explore"
	if p.Cycles > 0 {
		work = fmt.Sprintf("cycle search %d of %d", min(p.Searched+1, p.Cycles), p.Cycles)
	}
	line := fmt.Sprintf("%v: %s states, %s, %d MiB", m.last.Sub(m.start).Round(time.Second), Count(int64(p.States)), work, p.Bytes>>20)
	if m.terminal {
		fmt.Fprint(m.out, eraseLine+line)
	} else {
		fmt.Fprintln(m.out, line)
	}
}

// Close erases the progress line from a terminal.
func (m *Meter) Close() {
	if m.terminal {
		fmt.Fprint(m.out, eraseLine)
	}
}
