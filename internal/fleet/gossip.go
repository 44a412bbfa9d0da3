package fleet

import (
	"encoding/hex"
	"maps"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// delivery is a parcel and the link that brought it: nil for a client's or our own.
type delivery struct {
	link *link
	*parcel
}

// learn writes down what is news in the parcels, and only then acts on them.
func (f *Fleet) learn(deliveries ...delivery) error {
	if len(deliveries) == 0 {
		return nil
	}
	f.learning.Lock()
	defer f.learning.Unlock()
	f.mu.Lock()
	b := f.news(deliveries)
	f.mu.Unlock()
	if len(b.Records)+len(b.Notes) > 0 {
		if err := f.write(b); err != nil {
			return err
		}
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	earliest := f.earliest
	for _, d := range deliveries {
		f.apply(d)
	}
	if f.earliest != earliest && f.earliest <= f.calendar.previous {
		f.refreshAll() // more may be overdue than it seemed
	}
	return nil
}

// news returns the best of what the parcels add to the ledger.
func (f *Fleet) news(deliveries []delivery) result.Batch {
	notes := ledger{notes: map[noteKey]result.Note{}}
	records := map[result.Key]*result.Record{}
	for _, d := range deliveries {
		for _, n := range d.Notes {
			if f.outranks(n) {
				notes.addNote(n)
			}
		}
		for _, r := range d.Records {
			if old := records[r.Key]; f.lacks(r) && (old == nil || detail(r.Outcome, r.Verdict) > detail(old.Outcome, old.Verdict)) {
				records[r.Key] = r
			}
		}
		// What is not news now is not written, and so must not be applied later.
		d.Records = slices.DeleteFunc(d.Records, func(r *result.Record) bool { return records[r.Key] != r })
	}
	return result.Batch{Notes: slices.Collect(maps.Values(notes.notes)), Records: slices.Collect(maps.Values(records))}
}

func (f *Fleet) apply(d delivery) {
	l := d.link
	current := l != nil && f.links[l.boot] == l
	if current && d.Greeting != nil && l.greeting == nil {
		f.greet(l, d.Greeting)
	}
	for _, n := range d.Notes {
		if f.addNote(n) {
			f.heed(n)
			f.shareNote(n, l)
		}
	}
	for _, r := range d.Records {
		if _, p := f.entry(r.Committee).find(r.Key); p != nil && !f.lacks(r) {
			continue
		}
		f.review(f.add(r))
		// The member may be gone before it has reached every keeper.
		if f.keeper && l != nil && l.greeting != nil && !l.Keeper {
			for _, other := range f.links {
				if other.greeting != nil && other.Keeper {
					other.postRecord(r.Key)
					f.post(other)
				}
			}
		}
	}
	if current && d.Synced && l.greeting != nil && !l.synced {
		l.synced = true
		f.kept = f.kept || l.Keeper
		f.compare(l, d.Shared)
		f.refreshLink(l)
	}
}

// heed acts on a note that is news.
func (f *Fleet) heed(n result.Note) {
	switch n.Topic {
	case result.Finished:
		f.lastNews = f.now
	case result.Next:
		var id result.Digest
		raw, _ := hex.DecodeString(n.Subject)
		copy(id[:], raw)
		if e := f.entries[id]; e != nil && e.c != unplanned {
			f.log.Info("put first", "committee", f.plan.Graph.CommitteeName(e.c))
			f.refresh(e)
		}
	case result.Pause, result.Epoch, result.Rerun:
		if n.Topic == result.Pause {
			f.logPause(n)
		}
		if n.Subject == everybody {
			f.refreshAll()
		} else if m, ok := f.plan.Graph.FindMember(n.Subject); ok {
			for _, c := range f.plan.Graph.CommitteesOf(m) {
				f.review(f.committees[c])
			}
		}
	}
}

func (f *Fleet) logPause(n result.Note) {
	what := "resumed"
	if n.On {
		what = "paused"
	}
	if n.Subject == everybody {
		f.log.Info(what)
	} else {
		f.log.Info(what, "member", n.Subject)
	}
}

// logStandingPauses says why a process that has just started may do nothing.
func (f *Fleet) logStandingPauses() {
	var names []string
	for m, name := range f.plan.Graph.Members() {
		if f.local[m] && f.paused(name).On {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		f.log.Warn("still paused by an earlier order; 'convene resume' ends that", "members", list(names))
	}
}

func isControl(n result.Note) bool { return n.Topic == result.Pause || n.Topic == result.Next }

// shareNote passes a note on: a control and our own to all, the rest among keepers.
func (f *Fleet) shareNote(n result.Note, from *link) {
	if n.Topic == result.Absent {
		return // an opinion
	}
	for _, l := range f.links {
		if l != from && l.greeting != nil && (isControl(n) || from == nil || f.keeper && l.Keeper) {
			l.postNote(n)
			f.post(l)
		}
	}
}

// shareRecord passes a local member's record to the committee and the keepers.
func (f *Fleet) shareRecord(e *entry, k result.Key) {
	if f.alone {
		return
	}
	roster := f.roster(e)
	for _, m := range roster {
		if p := f.peers[m]; p != nil && p.link == nil {
			p.owed = true
		}
	}
	sits := func(m hypergraph.MemberID) bool { return slices.Contains(roster, m) }
	for _, l := range f.links {
		// If a reload has dropped the committee here, its members are unknown.
		if l.greeting != nil && (l.Keeper || e.c == unplanned || slices.ContainsFunc(l.members, sits)) {
			l.postRecord(k)
			f.post(l)
		}
	}
}

// catchUp posts all that concerns the other side of a new link.
func (f *Fleet) catchUp(l *link) {
	entries := map[*entry]bool{}
	for _, m := range l.members {
		for _, c := range f.plan.Graph.CommitteesOf(m) {
			entries[f.committees[c]] = true
		}
	}
	var shared map[result.Digest]string
	if f.description["committees"] != l.Plan["committees"] {
		shared = f.shared(l)
	}
	if l.Keeper || shared != nil {
		for _, e := range f.entries {
			if l.Keeper || e.c == unplanned {
				entries[e] = true
			}
		}
	}
	subjects := map[string]bool{}
	for _, name := range slices.Concat(f.members, l.Members) {
		subjects[name] = true
	}
	for e := range entries {
		if len(e.attempts) > 0 {
			for _, m := range f.roster(e) {
				subjects[f.plan.Graph.MemberName(m)] = true
			}
		}
	}
	postNotes := func(topics ...result.Topic) {
		for _, n := range f.notes {
			if slices.Contains(topics, n.Topic) && (l.Keeper || isControl(n) || subjects[n.Subject]) {
				l.postNote(n)
			}
		}
	}
	// Epochs say which records are void, and Finished that all have been sent.
	postNotes(result.Epoch, result.Rerun, result.Pause, result.Next)
	for e := range entries {
		for i := range e.attempts {
			a := &e.attempts[i]
			for j := range a.parts {
				if p := &a.parts[j]; p.outcome.Value() != "" {
					l.postRecord(e.key(a, p))
				}
			}
		}
	}
	postNotes(result.Finished)
	d := l.tail()
	d.Synced, d.Shared = true, shared
	f.post(l)
}

// sendControls answers a recall, if there is anything to tell.
func (f *Fleet) sendControls(address string) {
	var notes []result.Note
	for _, n := range f.notes {
		if n.Topic == result.Pause {
			notes = append(notes, n)
		}
	}
	for some := range slices.Chunk(notes, 32) {
		f.send(address, frame{Kind: controlsFrame, Body: pack(&parcel{Notes: some})})
	}
}
