package job

import (
	"slices"
	"time"
)

// A pacer sends jobs' output over a connection no faster than that carries it. So the answer
// to a beat, which passes the pacer by, waits behind little, and a slow link costs no lease.
// It is pure.
type pacer struct {
	send   func(reply)
	target time.Duration // the longest that a piece should be on its way

	backlogs []*backlog // served in turn
	underWay []Instant  // when each piece was sent that has not arrived
	window   int        // the most pieces that may be
}

// A backlog is what one job has still to tell. Its outcome comes last.
type backlog struct {
	job     mark
	output  []byte
	outcome *Outcome
}

const (
	pieceSize                 = 4 << 10
	firstWindow, widestWindow = 4, 64
)

func (p *pacer) add(now Instant, said reply) {
	i := slices.IndexFunc(p.backlogs, func(b *backlog) bool { return b.job == said.Job })
	switch {
	case i >= 0:
		p.backlogs[i].output, p.backlogs[i].outcome = append(p.backlogs[i].output, said.Output...), said.Outcome
	case said.Outcome != nil:
		p.send(said)
	case len(said.Output) > 0:
		p.backlogs = append(p.backlogs, &backlog{job: said.Job, output: said.Output})
	}
	p.flush(now)
}

// arrived says that the oldest piece has. As in TCP, the window doubles with each round trip
// while it is full, but here it is delay that narrows it.
func (p *pacer) arrived(now Instant) {
	if len(p.underWay) == 0 {
		return
	}
	if now > p.underWay[0].Add(p.target) {
		p.window = max(p.window/2, 1)
	} else if len(p.backlogs) > 0 {
		p.window = min(p.window+1, widestWindow)
	}
	p.underWay = p.underWay[1:]
	if len(p.underWay)+len(p.backlogs) == 0 {
		p.window = min(p.window, firstWindow) // the link may be busy by the next burst
	}
	p.flush(now)
}

func (p *pacer) flush(now Instant) {
	for len(p.backlogs) > 0 && len(p.underWay) < p.window {
		b, n := p.backlogs[0], min(len(p.backlogs[0].output), pieceSize)
		p.send(reply{Job: b.job, Output: b.output[:n]})
		p.backlogs, p.underWay, b.output = p.backlogs[1:], append(p.underWay, now), b.output[n:]
		if len(b.output) > 0 {
			p.backlogs = append(p.backlogs, b)
		} else if b.outcome != nil {
			p.send(reply{Job: b.job, Outcome: b.outcome})
		}
	}
}
