package logs

import (
	"io"

	"github.com/convene-go/convene/internal/text/phrase"
)

const remarkPrefix = "convene: "

// page writes pieces of several logs, each under its heading.
type page struct {
	out      io.Writer
	terminal bool
	current  *log // whose heading was the last
	midLine  bool
	err      error // the first failure to write
}

func (p *page) write(text string) {
	if text != "" && p.err == nil {
		_, p.err = io.WriteString(p.out, text)
		p.midLine = text[len(text)-1] != '\n'
	}
}

func (p *page) endLine() {
	if p.midLine {
		p.write("\n")
	}
}

// turnTo writes a log's heading, unless it is the last one and still true.
func (p *page) turnTo(l *log) {
	heading := headingOf(l.job)
	if p.current == l && l.heading == heading {
		return
	}
	p.endLine()
	if p.current != nil {
		p.write("\n")
	}
	p.write(heading + "\n")
	p.current, l.heading = l, heading
}

// output writes what a job has printed.
func (p *page) output(l *log, data []byte) {
	if len(data) == 0 {
		return
	}
	if p.current != l || l.heading == "" { // else its last words come before its outcome
		p.turnTo(l)
	}
	if p.terminal {
		p.write(l.text.convert(data, p.midLine))
	} else {
		p.write(string(data))
	}
}

// flush writes what was held back in the hope of more.
func (p *page) flush(l *log) {
	if rest := l.text.rest(); rest != "" {
		p.turnTo(l)
		p.write(rest)
	}
}

// remark writes a line of our own into a log's output.
func (p *page) remark(l *log, text string) {
	p.flush(l)
	p.turnTo(l)
	p.endLine()
	p.write(remarkPrefix + phrase.Printable(text) + "\n")
}
