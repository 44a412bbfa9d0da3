package fleet

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/result"
)

// inboxSize bounds the frames that wait for the loop. More are dropped, and come again.
const inboxSize = 4096

// ticks is time as the loop has lived it. A process that was frozen has not
// waited for anybody meanwhile, and so blames nobody when it wakes.
type ticks int64

type timing struct {
	tick    time.Duration
	lease   ticks
	refresh ticks // ten leases: the pace of whatever never ends
	probe   ticks // the silence after which an awaited partner is asked
	absent  ticks // 0 for never
}

func timingOf(c plan.Cluster) timing {
	t := timing{tick: min(max(c.Lease/20, time.Millisecond), 250*time.Millisecond)}
	t.lease = max(ticks(c.Lease/t.tick), 20)
	t.refresh, t.probe = 10*t.lease, 10*t.lease
	if c.AbsentAfter > 0 {
		t.absent = ticks((c.AbsentAfter + t.tick - 1) / t.tick)
		t.probe = min(max(t.absent/4, t.lease/2), t.refresh)
	}
	return t
}

// network is the part of a Fleet that only an agent uses.
type network struct {
	transport cluster.Transport
	keeper    bool
	address   string // at which others answer
	inbox     chan []byte
	listening map[string]func() // how to stop, by address
	timing    timing
	now       ticks
	busy      ticks // when a local member last met
	probed    ticks // when a link was last probed
	lastNews  ticks // when a member was last heard to have finished
	announced ticks // when absences were last written down

	links    map[uint64]*link // by boot
	numbered uint64           // the last number given to a link
	due      map[*link]bool   // the links to flush; true if a frame must go in any case
	peers    []*peer          // by MemberID; nil for a local member
	search   backoff          // for keepers, twins and controls, which nobody can list
	searched ticks            // when the search began
	kept     bool             // some keeper has been reached
	claims   map[string]*claim
	replies  []*reply
}

func newNetwork() network {
	return network{
		inbox: make(chan []byte, inboxSize), listening: map[string]func(){},
		links: map[uint64]*link{}, due: map[*link]bool{},
	}
}

// listen makes the transport deliver what concerns these members, and no more.
func (f *Fleet) listen(members []string) error {
	if f.transport == nil {
		return nil
	}
	// Answers go to a member's address if there is one, where a twin hears them too.
	f.address = fmt.Sprintf("fleet/agent/%x", f.boot)
	if len(members) > 0 {
		f.address = memberAddress(members[0])
	}
	wanted := map[string]bool{allAgents: true, allKeepers: f.keeper, f.address: true}
	for _, name := range members {
		wanted[memberAddress(name)] = true
	}
	for address, want := range wanted {
		if !want || f.listening[address] != nil {
			continue
		}
		stop, err := f.transport.Listen(address, func(data []byte) {
			select {
			case f.inbox <- data:
			default:
				f.metrics.dropped.Inc()
			}
		})
		if err != nil {
			return err
		}
		f.listening[address] = stop
	}
	for address, stop := range f.listening {
		if !wanted[address] {
			stop()
			delete(f.listening, address)
		}
	}
	return nil
}

// KeepAll makes this agent a keeper, as it must be once it embeds a server.
func (f *Fleet) KeepAll() error {
	f.learning.Lock()
	defer f.learning.Unlock()
	f.mu.Lock()
	if f.keeper || f.stopped() {
		f.mu.Unlock()
		return nil
	}
	f.keeper = true
	f.renewLinks()
	header, err := f.header(), f.listen(f.members)
	f.mu.Unlock()
	if err != nil {
		return err
	}
	return f.write(result.Batch{Header: header})
}

func (f *Fleet) renewLinks() {
	for _, l := range slices.Collect(maps.Values(f.links)) {
		f.newLink(l.boot, l.address, f.number(), l.theirs)
	}
	signal(f.wake)
}

func (f *Fleet) send(address string, fr frame) {
	fr.From, fr.Reply = f.boot, f.address
	f.metrics.sent.Inc()
	f.transport.Send(address, pack(&fr))
}

func (f *Fleet) leave() {
	for _, l := range f.links {
		f.send(l.address, frame{Kind: byeFrame, To: l.boot})
	}
	for _, stop := range f.listening {
		stop()
	}
}

// loop is the one goroutine that takes frames and keeps time.
func (f *Fleet) loop() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var nextTick time.Time
	for {
		var frames [][]byte
		select {
		case <-f.stop:
			return
		case <-f.wake:
		case <-timer.C:
		case data := <-f.inbox:
			frames = append(frames, data)
		}
		for range len(f.inbox) {
			frames = append(frames, <-f.inbox)
		}
		if f.announce() != nil || f.handle(frames) != nil || f.announce() != nil {
			return // Wait has the error
		}

		f.mu.Lock()
		now := time.Now()
		if !now.Before(nextTick) || !f.calendar.edge.IsZero() && !now.Before(f.calendar.edge) {
			f.turnCalendar(now)
		}
		if !now.Before(nextTick) {
			nextTick = now.Add(f.tick())
		}
		f.flush()
		if f.finished() {
			f.beat()
		}
		sleep := nextTick.Sub(now)
		if edge := f.calendar.edge; !edge.IsZero() {
			sleep = min(sleep, edge.Sub(now))
		}
		f.mu.Unlock()
		timer.Reset(sleep)
	}
}

// turnCalendar runs at each tick as well as at the edge, since the clock may be
// set and the machine suspended.
func (f *Fleet) turnCalendar(now time.Time) {
	old := f.calendar
	f.calendar = calendarAt(f.plan.Schedule, now)
	if f.calendar.period != old.period || !f.calendar.opens.Equal(old.opens) {
		f.refreshAll()
	}
}

// tick returns the time until the next one.
func (f *Fleet) tick() time.Duration {
	if f.transport == nil {
		return time.Second
	}
	f.now++
	if f.tally.Running > 0 {
		f.busy = f.now
	}
	f.tickSearch()
	for _, l := range f.links {
		f.tickLink(l)
	}
	for _, p := range f.peers {
		if p != nil && (p.partner || p.met || f.keeper) {
			f.tickPeer(p)
		}
	}
	f.replies = slices.DeleteFunc(f.replies, (*reply).stale)
	return f.timing.tick
}

// tickSearch looks, for a lease, for those whom the plan does not name. Beyond
// that it goes on only while there is no keeper, or a twin.
func (f *Fleet) tickSearch() {
	t, servers := f.timing, len(f.plan.Cluster.Servers) > 0
	early, limit := f.now-f.searched <= t.lease, t.lease/2
	if f.now-f.searched > t.refresh && len(f.links) > 0 {
		limit = t.refresh
	}
	if !f.search.due(f.now, limit) {
		return
	}
	if servers && (early || !f.kept && !f.keeper) {
		f.send(allKeepers, frame{Kind: linkFrame})
	}
	if early && !servers {
		// With no keeper, nothing else connects the separate parts of a plan.
		f.send(allAgents, frame{Kind: recallFrame})
	}
	f.sendClaims(early)
}

func (f *Fleet) restartSearch() { f.search, f.searched = backoff{}, f.now }

// handle takes a batch of frames, with at most one write for all their news.
func (f *Fleet) handle(frames [][]byte) error {
	if len(frames) == 0 {
		return nil
	}
	var deliveries []delivery
	var gone []uint64
	f.mu.Lock()
	for _, data := range frames {
		fr, ok := unpackFrame(data)
		if !ok {
			f.metrics.malformed.Inc()
			continue
		}
		if fr.From == f.boot {
			continue
		}
		f.metrics.received.Inc()
		switch fr.Kind {
		case linkFrame:
			if fr.Reply == f.address {
				f.suspectTwin()
			} else if l, p := f.receive(fr); p != nil {
				deliveries = append(deliveries, delivery{l, p})
			}
		case byeFrame:
			gone = append(gone, fr.From)
		case claimFrame:
			f.receiveClaim(fr)
		case recallFrame:
			f.sendControls(fr.Reply)
		case controlsFrame:
			if p, err := unpack[parcel](fr.Body); err == nil {
				deliveries = append(deliveries, delivery{nil, &parcel{Notes: p.Notes}})
			} else {
				f.metrics.malformed.Inc()
			}
		case requestFrame:
			f.receiveRequest(fr)
		}
	}
	f.mu.Unlock()
	if err := f.learn(deliveries...); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, boot := range gone {
		if l := f.links[boot]; l != nil {
			f.farewell(l)
		}
	}
	return nil
}
