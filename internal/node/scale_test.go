package node_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/result"
	"github.com/convene-go/convene/internal/show/status"
)

// mailbox collects the frames of members.
type mailbox struct {
	mu     sync.Mutex
	frames []string
}

func (b *mailbox) listen(r *rig, members ...string) {
	for _, name := range members {
		_, err := r.agents[name].Carrier().Listen(wire.Address(name), func(frame []byte) {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.frames = append(b.frames, name+" "+string(frame))
		})
		must(r, err)
	}
}

func (b *mailbox) count() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.frames)
}

func TestFramesBetweenTwoAgentsShareMessagesAndLocalOnesNeedNone(t *testing.T) {
	simulate(t, listing("[a, b], [b, c], [a, d]"), func(r *rig) {
		r.start("a,b")
		r.start("c,d")
		r.pass(2 * lease)
		var box mailbox
		box.listen(r, "a", "b", "c", "d")
		carrier, before := r.agents["a"].Carrier(), r.sent()
		var want []string
		for i := range 300 {
			to, frame := []string{"b", "c", "d"}[i%3], fmt.Sprint(i, strings.Repeat("x", 500))
			carrier.Send(wire.Address(to), []byte(frame))
			want = append(want, to+" "+frame)
		}
		r.pass(10 * time.Millisecond)
		slices.Sort(want)
		slices.Sort(box.frames)
		if sent := r.sent() - before; !slices.Equal(box.frames, want) || sent > 4 {
			r.Fatalf("%d of %d frames arrived, in %d messages", len(box.frames), len(want), sent)
		}
	})
}

func TestAMemberWhoseAgentIsUnknownGetsItsFramesOneByOne(t *testing.T) {
	simulate(t, chain, func(r *rig) {
		r.start("a,b")
		r.pass(lease)
		var box mailbox
		box.listen(r, "a", "b")
		_, err := r.medium.Listen(wire.Address("c"), func(frame []byte) { box.mu.Lock(); box.frames = append(box.frames, string(frame)); box.mu.Unlock() })
		must(r, err)
		for range 3 {
			r.agents["a"].Carrier().Send(wire.Address("c"), []byte("plain"))
		}
		r.pass(10 * time.Millisecond)
		if box.count() != 3 {
			r.Fatalf("%q", box.frames)
		}
	})
}

func TestAGlanceTellsWhatASnapshotDoesWithoutTheRecordsOfPlainSuccesses(t *testing.T) {
	const text = "members: [a, b, c, d, e]\ncommittees: {combinations: 2}\nretries: 1\nbackoff: 1m\nevery: 1h\n"
	simulate(t, text, func(r *rig) {
		r.start("a,b")
		r.start("c,d,e")
		r.pass(lease)
		operator := r.client("elsewhere")
		compare := func(when string) {
			r.pass(time.Second)
			var told [2]bytes.Buffer
			for _, name := range []string{"", "a", "c", "a+b", "a+c", "b+c", "b+d", "d+e", "c+e"} {
				glance, err := operator.Glance(r.Context(), name)
				must(r, err)
				for i, s := range []*control.Snapshot{glance, r.snapshot(operator)} {
					s.Taken = glance.Taken
					must(r, status.Of(s).WriteText(&told[i]))
					if why, err := status.Why(s, name); err == nil {
						must(r, why.WriteText(&told[i]))
					}
				}
			}
			if told[0].String() != told[1].String() {
				r.Fatalf("%s, a glance tells\n%s\nand a snapshot\n%s", when, &told[0], &told[1])
			}
		}
		compare("at the start")
		r.meet("a+b", result.Succeeded)
		r.meet("a+c", result.Succeeded)
		r.meet("b+c", result.Failed)
		r.meet("b+d", result.Failed)
		r.pass(time.Minute)
		r.meet("b+d", result.Failed)
		r.obeyed(operator.Next(r.Context(), "c+e"))
		r.obeyed(operator.Pause(r.Context(), true, "d"))
		compare("after some work")
		r.pass(time.Hour)
		r.meet("a+c", result.Succeeded)
		compare("in the next period")
		r.pass(2 * time.Hour)
		r.meet("a+c", result.Succeeded)
		compare("with work overdue")

		r.lose = func(frame []byte) bool {
			if f := gossip.UnpackFrame(frame); f != nil && f.Kind == gossip.AnswerFrame && bytes.Contains(f.Body, []byte(result.Succeeded)) {
				r.Error("an answer has the record of a plain success")
			}
			return false
		}
		if s, err := operator.Glance(r.Context()); err != nil || s.Tally.Succeeded != 1 {
			r.Fatalf("%+v, %v", s, err)
		}
	})
}
