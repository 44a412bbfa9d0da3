package natsnet

import (
	"context"
	"maps"
	"math/rand/v2"
	"time"
)

const (
	// The pause before each round of dialling doubles from minPause up to maxPause. When a
	// cluster has been out of reach for a lease, no meeting is left to save by haste, and it
	// grows to a third of a lease, but at most idlePause.
	minPause  = 25 * time.Millisecond
	maxPause  = 400 * time.Millisecond
	idlePause = 2 * time.Second

	// headStart is how long a server that does not answer delays the next.
	headStart = 300 * time.Millisecond
)

// search dials a link's choices in rounds, until one lets it in. A link has one at a time.
type search struct {
	link     *link
	ctx      context.Context
	dialling map[*choice]bool
	attempts chan attempt
}

type attempt struct {
	choice  *choice
	session *session
	err     error
}

// startSearch sends one value to found: a session, or nil after a call of cancel.
func (l *link) startSearch() (found <-chan *session, cancel func()) {
	ctx, cancel := context.WithCancel(l.leaving)
	result := make(chan *session, 1)
	go func() {
		s := search{l, ctx, map[*choice]bool{}, make(chan attempt)}
		winner := s.run()
		cancel()
		for range len(s.dialling) {
			if late := <-s.attempts; late.err == nil {
				late.session.close(nil)
			}
		}
		result <- winner
	}()
	return result, cancel
}

func (s *search) run() *session {
	l, config := s.link, &s.link.t.config
	for began := time.Now(); s.ctx.Err() == nil; {
		if winner := s.await(l.pause/2+rand.N(l.pause+1), nil); winner != nil {
			return winner
		}
		longest := maxPause
		if config.URL != "" && time.Since(began) > config.Lease {
			longest = min(max(config.Lease/3, maxPause), idlePause)
		}
		l.pause = min(max(2*l.pause, minPause), longest)

		tried := maps.Clone(s.dialling)
		for c := l.nextChoice(tried); c != nil && s.ctx.Err() == nil; c = l.nextChoice(tried) {
			tried[c], s.dialling[c] = true, true
			go func(c *choice) {
				session, err := l.open(s.ctx, c)
				s.attempts <- attempt{c, session, err}
			}(c)
			if winner := s.await(headStart, c); winner != nil {
				return winner
			}
		}
	}
	return nil
}

// await takes the outcomes of attempts for a while, or until one succeeds or that with last fails.
func (s *search) await(d time.Duration, last *choice) *session {
	for timeout := time.After(d); ; {
		select {
		case a := <-s.attempts:
			delete(s.dialling, a.choice)
			if a.err == nil || s.ctx.Err() != nil {
				return a.session
			}
			s.link.setFailed(a.choice, a.err)
			if a.choice == last {
				return nil
			}
		case <-timeout:
			return nil
		case <-s.ctx.Done():
			return nil
		}
	}
}
