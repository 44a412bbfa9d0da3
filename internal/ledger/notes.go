package ledger

import (
	"cmp"
	"encoding/hex"
	"slices"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

type noteKey struct {
	topic   result.Topic
	subject string
}

// notebook holds the notes that stand. Judging a committee reads several for each of its
// members, so those are also listed by number.
type notebook struct {
	notes     []*result.Note
	noteOn    map[noteKey]*result.Note
	everybody subjectNotes
	byMember  []subjectNotes
	nexts     map[hypergraph.CommitteeID]*result.Note
	downs     []*result.Note // those on Down that are on
}

// subjectNotes are those on one member, or on everybody.
type subjectNotes struct{ epoch, rerun, pause, reach, halt, writeOff *result.Note }

// noNote is never written to.
var noNote = new(result.Note)

func newNotebook() notebook { return notebook{noteOn: map[noteKey]*result.Note{}} }

// indexNotes follows a change of plan.
func (l *Ledger) indexNotes() {
	l.everybody, l.nexts = subjectNotes{noNote, noNote, noNote, noNote, noNote, noNote}, map[hypergraph.CommitteeID]*result.Note{}
	l.byMember = slices.Repeat([]subjectNotes{l.everybody}, l.plan.Graph.NumMembers())
	for _, n := range l.notes {
		l.indexNote(n)
	}
	l.indexMedians()
	l.vetted = false
}

func (l *Ledger) indexNote(n *result.Note) {
	if n.Topic == result.Next {
		if c := l.About(*n); c != Unplanned {
			l.nexts[c] = n
		}
		return
	}
	if n.Topic == result.Down {
		l.indexDown(n)
		return
	}
	on := &l.everybody
	if m, ok := l.plan.Graph.FindMember(n.Subject); ok {
		on = &l.byMember[m]
	} else if n.Subject != result.Everybody {
		return
	}
	switch n.Topic {
	case result.Epoch:
		on.epoch = n
	case result.Rerun:
		on.rerun = n
	case result.Pause:
		on.pause = n
	case result.Unreachable:
		on.reach = n
	case result.Halt:
		on.halt = n
	case result.WrittenOff:
		on.writeOff = n
	}
}

// Note returns the note that stands, or the zero note.
func (l *Ledger) Note(topic result.Topic, subject string) result.Note {
	return *cmp.Or(l.noteOn[noteKey{topic, subject}], noNote)
}

// Notes returns the notes that keep accepts, but no retest of a period that is long past.
func (l *Ledger) Notes(keep func(result.Note) bool) (notes []result.Note) {
	for _, n := range l.notes {
		if (n.Topic != result.Retesting || n.Period >= l.calendar.Previous) && keep(*n) {
			notes = append(notes, *n)
		}
	}
	return notes
}

// LoadNote enters a note that needs no storing, and reports whether it is news.
func (l *Ledger) LoadNote(n result.Note) bool {
	if !n.Outranks(l.Note(n.Topic, n.Subject)) {
		return false
	}
	kept := l.noteOn[noteKey{n.Topic, n.Subject}]
	if kept == nil {
		kept = new(result.Note)
		l.noteOn[noteKey{n.Topic, n.Subject}], l.notes = kept, append(l.notes, kept)
		if n.Topic == result.Retesting {
			l.retestNotes = append(l.retestNotes, kept)
		}
	}
	*kept = n
	l.indexNote(kept)
	switch n.Topic {
	case result.Repeats:
		l.DueSince(n.Period)
	case result.Median, result.Halt:
		l.indexMedians()
	case result.Retesting, result.Epoch:
		l.current, l.vetted = false, false
	}
	if n.Topic != result.Finished && n.Topic != result.FollowedUp && n.Topic != result.Keeps { // which a whole fleet sends at its end
		l.revision++
	}
	return true
}

// MergeNote enters a note and applies it, if it is news, and reports whether it is.
func (l *Ledger) MergeNote(n result.Note) bool {
	old := l.Note(n.Topic, n.Subject)
	if !l.LoadNote(n) {
		return false
	}
	l.unwritten.Notes = append(l.unwritten.Notes, n)
	switch n.Topic {
	case result.Next:
		if c := l.About(n); c != Unplanned {
			l.refresh(c)
		}
	case result.Finished:
		if l.plan.Admits() && old.On != n.On && !l.isLocal(n.Subject) {
			l.reviewMember(n.Subject)
		}
	case result.Failure:
		l.recount = true
	case result.Median:
		l.ReviewAll()
	case result.Down:
		l.reviewMember(n.Subject)
		for _, name := range slices.Concat(neighboursIn(&old), neighboursIn(&n)) {
			if c, ok := l.plan.Graph.FindCommittee(name); ok {
				l.refresh(c)
			}
		}
	case result.Pause, result.Epoch, result.Rerun, result.Unreachable, result.Halt, result.WrittenOff:
		l.reviewMember(n.Subject)
	}
	return true
}

// reviewMember judges again the committees that a member attends, or everybody's.
func (l *Ledger) reviewMember(name string) {
	if name == result.Everybody {
		l.ReviewAll()
	} else if m, ok := l.plan.Graph.FindMember(name); ok {
		for _, c := range l.plan.Attendance().CommitteesOf(m) {
			l.reviewCommittee(c)
		}
	}
}

// Revise returns a note that outranks the present one. Its version follows the clock, so
// that it also outranks the notes of a journal that was lost.
func (l *Ledger) Revise(topic result.Topic, subject string, on bool) result.Note {
	version := max(l.Note(topic, subject).Version+1, uint64(max(l.now.UnixMilli(), 0)))
	return result.Note{Topic: topic, Subject: subject, Version: version, On: on, Since: l.now}
}

// Paused returns the later of the member's own pause or resumption, and everybody's. A pause of
// convene's own ends only by an order that names the member.
func (l *Ledger) Paused(member string) result.Note {
	return *l.laterPause(new(l.Note(result.Pause, member)))
}

func (l *Ledger) laterPause(own *result.Note) *result.Note {
	if own.Version > l.everybody.pause.Version || own.Reason != "" {
		return own
	}
	return l.everybody.pause
}

// PauseOrder returns the notes that pause these members or, with none, everybody; or that
// resume them. They outrank every such order in the ledger, whatever clock gave it.
func (l *Ledger) PauseOrder(on bool, members []string) (notes []result.Note) {
	if len(members) == 0 {
		members = []string{result.Everybody}
	}
	var latest uint64
	for _, n := range l.notes {
		if n.Topic == result.Pause {
			latest = max(latest, n.Version)
		}
	}
	for _, name := range members {
		n := l.Revise(result.Pause, name, on)
		n.Version = max(n.Version, latest+1)
		notes = append(notes, n)
	}
	if !on {
		notes = append(notes, l.pardons(members)...)
	}
	return notes
}

// Reach notes how a member's host is reached.
func (l *Ledger) Reach(member string, r result.Reach) {
	old, n := l.Note(result.Unreachable, member), l.Revise(result.Unreachable, member, r.Lost)
	n.Reason, n.GivenUp = r.Reason, r.GivenUp
	if old.On && r.Reason != "" {
		n.Since = old.Since
	}
	if old.On || n.On {
		l.MergeNote(n)
	}
}

// NextOrder returns the note that puts c first, and forgives its attempts so far.
func (l *Ledger) NextOrder(c hypergraph.CommitteeID) result.Note {
	attempts := attemptsOf(l.committees[c])
	n := l.Revise(result.Next, l.plan.Identity(c).String(), true)
	n.Period = l.calendar.Period
	n.Epoch, _ = l.generation(l.plan.Graph.MembersOf(c), attempts)
	for _, a := range attempts {
		n.Fence = max(n.Fence, a.fence)
	}
	return n
}

// About returns the committee that a note on Next or Failure is about, or Unplanned.
func (l *Ledger) About(n result.Note) hypergraph.CommitteeID {
	var id result.Digest
	raw, _ := hex.DecodeString(n.Subject) // junk matches no committee
	copy(id[:], raw)
	return l.Committee(id)
}

// generation returns a committee's epoch and rerun. Each is a sum over its members, so it
// grows whenever any one's does, whatever their clocks say. A record may show a greater
// sum, if its writer has heard of more.
func (l *Ledger) generation(members []hypergraph.MemberID, attempts []attempt) (epoch, rerun uint64) {
	epoch, rerun = l.everybody.epoch.Version, l.everybody.rerun.Version
	for _, m := range members {
		epoch, rerun = epoch+l.byMember[m].epoch.Version, rerun+l.byMember[m].rerun.Version
	}
	return raised(epoch, rerun, attempts)
}

// generationOf is generation for members that the plan may lack.
func (l *Ledger) generationOf(members []string, attempts []attempt) (epoch, rerun uint64) {
	epoch, rerun = l.generation(nil, nil)
	for _, name := range members {
		epoch, rerun = epoch+l.Note(result.Epoch, name).Version, rerun+l.Note(result.Rerun, name).Version
	}
	return raised(epoch, rerun, attempts)
}

func raised(epoch, rerun uint64, attempts []attempt) (uint64, uint64) {
	for i := range attempts {
		epoch, rerun = max(epoch, attempts[i].epoch), max(rerun, attempts[i].rerun)
	}
	return epoch, rerun
}
