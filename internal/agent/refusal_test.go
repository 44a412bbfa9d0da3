package agent

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/convene-go/convene/cluster/natsnet"
)

func TestOnlyALastingRefusalEndsAnAgent(t *testing.T) {
	// A span has a letter for each server: up, down or refusing.
	type span struct {
		servers string
		seconds int
	}
	states := map[rune]error{'u': nil, 'd': io.EOF, 'r': natsnet.ErrRefused}
	for _, c := range []struct {
		name  string
		spans []span
		ends  int // the second, or 0 for never
	}{
		{"all refuse", []span{{"ud", 1}, {"rr", 99}}, 6},
		{"one admits", []span{{"ru", 99}}, 0},
		{"an outage", []span{{"ud", 1}, {"dd", 99}, {"rr", 4}, {"ur", 1}}, 0},
		{"renewed twice", []span{{"r", 4}, {"u", 1}, {"r", 4}, {"u", 1}}, 0},
		{"the one with room restarts", []span{{"ur", 1}, {"dr", 25}, {"ur", 1}}, 0},
		{"it stays down", []span{{"ur", 1}, {"dr", 99}}, 31},
		{"never let in", []span{{"dr", 99}}, 5},
		{"a reason gets lost", []span{{"r", 3}, {"d", 1}, {"r", 99}}, 6},
	} {
		p, now, ended := patience{lease: 6 * time.Second}, 0, 0
		for _, s := range c.spans {
			var servers []natsnet.Server
			for _, letter := range s.servers {
				servers = append(servers, natsnet.Server{Err: states[letter]})
			}
			for range s.seconds {
				now++
				if final, refusal := p.judge(servers, time.Second); final && ended == 0 && errors.Is(refusal, natsnet.ErrRefused) {
					ended = now
				}
			}
		}
		if ended != c.ends {
			t.Errorf("%s: ended at second %d, want %d", c.name, ended, c.ends)
		}
	}
}
