package ledger

import (
	"encoding/hex"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

type noteKey struct {
	topic   result.Topic
	subject string
}

// Note returns the note that stands, or the zero note.
func (l *Ledger) Note(topic result.Topic, subject string) result.Note {
	if i, ok := l.noteAt[noteKey{topic, subject}]; ok {
		return l.notes[i]
	}
	return result.Note{}
}

// Notes returns the notes that keep accepts.
func (l *Ledger) Notes(keep func(result.Note) bool) (notes []result.Note) {
	for _, n := range l.notes {
		if keep(n) {
			notes = append(notes, n)
		}
	}
	return notes
}

// LoadNote enters a note that needs no storing, and reports whether it is news.
func (l *Ledger) LoadNote(n result.Note) bool {
	if !n.Outranks(l.Note(n.Topic, n.Subject)) {
		return false
	}
	if i, ok := l.noteAt[noteKey{n.Topic, n.Subject}]; ok {
		l.notes[i] = n
	} else {
		l.noteAt[noteKey{n.Topic, n.Subject}], l.notes = len(l.notes), append(l.notes, n)
	}
	if n.Topic == result.Repeats {
		l.dueSince(n.Period)
	}
	return true
}

// MergeNote enters a note and applies it, if it is news, and reports whether it is.
func (l *Ledger) MergeNote(n result.Note) bool {
	if !l.LoadNote(n) {
		return false
	}
	l.unwritten.Notes = append(l.unwritten.Notes, n)
	switch n.Topic {
	case result.Next:
		if c := l.PutFirst(n); c != Unplanned {
			l.refresh(l.committees[c])
		}
	case result.Pause, result.Epoch, result.Rerun:
		if m, ok := l.plan.Graph.FindMember(n.Subject); ok {
			for _, c := range l.plan.Graph.CommitteesOf(m) {
				l.review(l.committees[c])
			}
		} else if n.Subject == result.Everybody {
			l.ReviewAll()
		}
	}
	return true
}

// Revise returns a note that outranks the present one. Its version follows the clock, so
// that it also outranks the notes of a journal that was lost.
func (l *Ledger) Revise(topic result.Topic, subject string, on bool) result.Note {
	version := max(l.Note(topic, subject).Version+1, uint64(max(l.now.UnixMilli(), 0)))
	return result.Note{Topic: topic, Subject: subject, Version: version, On: on, Since: l.now}
}

// Paused returns the later of the member's own pause or resumption, and everybody's.
func (l *Ledger) Paused(member string) result.Note {
	all, own := l.Note(result.Pause, result.Everybody), l.Note(result.Pause, member)
	if own.Version > all.Version {
		return own
	}
	return all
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
	return notes
}

// NextOrder returns the note that puts c first, and forgives its attempts so far.
func (l *Ledger) NextOrder(c hypergraph.CommitteeID) result.Note {
	e := l.committees[c]
	n := l.Revise(result.Next, e.id.String(), true)
	n.Period = l.calendar.Period
	n.Epoch, _ = l.generation(e)
	for _, a := range e.attempts {
		n.Fence = max(n.Fence, a.fence)
	}
	return n
}

// PutFirst returns the committee that a note from NextOrder is about, or Unplanned.
func (l *Ledger) PutFirst(n result.Note) hypergraph.CommitteeID {
	var id result.Digest
	raw, _ := hex.DecodeString(n.Subject) // junk matches no committee
	copy(id[:], raw)
	return l.Committee(id)
}

// generation returns a committee's epoch and rerun. Each is a sum over its members, so it
// grows whenever any one's does, whatever their clocks say. A record may show a greater
// sum, if its writer has heard of more.
func (l *Ledger) generation(e *entry) (epoch, rerun uint64) {
	members := l.membersOf(e)
	return l.generationOf(e, len(members), func(i int) string { return l.plan.Graph.MemberName(members[i]) })
}

func (l *Ledger) generationOf(e *entry, members int, name func(int) string) (epoch, rerun uint64) {
	epoch, rerun = l.Note(result.Epoch, result.Everybody).Version, l.Note(result.Rerun, result.Everybody).Version
	for i := range members {
		epoch += l.Note(result.Epoch, name(i)).Version
		rerun += l.Note(result.Rerun, name(i)).Version
	}
	for _, a := range e.attempts {
		epoch, rerun = max(epoch, a.epoch), max(rerun, a.rerun)
	}
	return epoch, rerun
}
