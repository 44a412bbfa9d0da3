package netsim

import (
	"github.com/convene-go/convene/internal/algo/wire"
	"github.com/convene-go/convene/internal/verify/sim"
)

// event is a frame's arrival, a tick, or else a time at which a program wants to act.
type event struct {
	at    rounds
	host  *host
	frame *wire.Frame
	tick  bool
}

// route is one direction between two members.
type route struct{ from, to member }

// days is the size of the calendar. An event that is further off waits some laps.
const days = 128

// network holds what is in flight, and says how it misbehaves.
type network struct {
	delay sim.Distribution
	// The shares of frames that are lost, that are copied, and that take up to two leases.
	loss, duplication, straggling float64
	cut                           map[route]bool
	// tap, if set, sees every frame that is sent, and may change it.
	tap func(route, *wire.Frame)

	calendar [days][]event
	today    []event
	spare    []*wire.Frame
}

func (w *world) post(e event) {
	day := &w.calendar[e.at%days]
	*day = append(*day, e)
}

// due takes the present round's events, which are valid until the next round.
func (w *world) due() []event {
	day := &w.calendar[w.now%days]
	if len(*day) == 0 {
		return nil
	}
	later := (*day)[:0]
	w.today = w.today[:0]
	for _, e := range *day {
		if e.at == w.now {
			w.today = append(w.today, e)
		} else {
			later = append(later, e)
		}
	}
	*day = later
	return w.today
}

func (w *world) chance(share float64) bool { return share > 0 && w.Float64() < share }

func (w *world) transmit(from *host, f *wire.Frame) {
	to := w.named(f.To)
	way := route{from.id, to.id}
	w.counts.Frames++
	from.budget--
	if w.tap != nil {
		w.tap(way, f)
	}
	if w.cut[way] || w.chance(w.loss) {
		return
	}
	w.carry(to, f)
	if w.chance(w.duplication) {
		w.carry(to, f)
	}
}

func (w *world) carry(to *host, f *wire.Frame) {
	delay := w.delay.Draw(w.Rand)
	if w.chance(w.straggling) {
		delay += w.upTo(2 * w.lease())
	}
	w.inject(to, f, delay)
}

// inject has a copy of f arrive after the delay, which is at least a round.
func (w *world) inject(to *host, f *wire.Frame, delay rounds) {
	var held *wire.Frame
	if n := len(w.spare); n > 0 {
		held, w.spare = w.spare[n-1], w.spare[:n-1]
	} else {
		held = new(wire.Frame)
	}
	*held = *f
	w.post(event{at: w.now + max(delay, 1), host: to, frame: held})
}
