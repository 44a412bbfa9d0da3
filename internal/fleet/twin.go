package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/internal/text/phrase"
)

// TwinError means that an older agent serves a member already.
type TwinError struct{ Member, Host string }

func (e *TwinError) Error() string {
	return fmt.Sprintf("two agents have one name: member %s is served already by an agent on host %s; stop that one, or give this one another member with --as",
		phrase.Printable(e.Member), phrase.Printable(e.Host))
}

// Unclaimed returns a [*TwinError] if, within the time given, an agent answers
// for one of these members. Unlike a claim, asking changes nothing anywhere.
func Unclaimed(ctx context.Context, t cluster.Transport, members []string, within time.Duration) error {
	r, err := newRemote(t)
	if err != nil {
		return err
	}
	defer r.stop()
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	addresses := make([]string, len(members))
	for i, name := range members {
		addresses[i] = memberAddress(name)
	}
	var twin error
	r.gather(ctx, &request{Op: rollOp}, 0, addresses, func(answers []*answer) ([]string, time.Duration) {
		for _, a := range answers {
			if i := slices.IndexFunc(a.Members, func(name string) bool { return slices.Contains(members, name) }); i >= 0 {
				twin = &TwinError{a.Members[i], a.Host}
				return nil, 0
			}
		}
		return addresses, within
	})
	return twin
}

// claim is this agent's hold on a member's name. Of two agents with one name the
// later yields: it ends or, if a reload gave it the member, waits for the other
// to let go.
type claim struct {
	since  time.Time
	rival  string // the other agent's host
	heard  ticks
	yields bool
}

func (f *Fleet) arrangeClaims() {
	old, since := f.claims, time.Now()
	if old == nil {
		since = f.started
	}
	f.claims = map[string]*claim{}
	for _, name := range f.members {
		f.claims[name] = cmp.Or(old[name], &claim{since: since})
	}
	f.restartSearch()
}

func (f *Fleet) suspectTwin() {
	if f.now-f.searched > f.timing.lease {
		f.restartSearch()
	}
}

func (f *Fleet) sendClaims(all bool) {
	for name, c := range f.claims {
		if c.rival != "" && f.now-c.heard > 2*f.timing.lease {
			c.rival, c.yields = "", false
			f.refreshAll()
		}
		if all || c.rival != "" {
			f.sendClaim(name, 0)
		}
	}
}

func (f *Fleet) sendClaim(name string, to uint64) {
	f.send(memberAddress(name), frame{Kind: claimFrame, To: to, Member: name, Host: f.hostname, Since: f.claims[name].since})
}

func (f *Fleet) receiveClaim(fr *frame) {
	c := f.claims[fr.Member]
	if c == nil {
		return
	}
	elder := cmp.Or(c.since.Compare(fr.Since), cmp.Compare(f.boot, fr.From)) < 0
	if elder || fr.To != f.boot {
		f.sendClaim(fr.Member, fr.From)
	}
	if !elder && fr.To != f.boot {
		return // perhaps a late frame of our predecessor: only an answer proves a twin
	}
	if c.rival == "" {
		f.log.Warn("two agents have one name", "member", fr.Member, "other_host", fr.Host, "this_one_yields", !elder)
	}
	c.rival, c.heard = cmp.Or(fr.Host, "?"), f.now
	if !elder && !c.yields {
		c.yields = true
		f.refreshAll()
		if c.since.Equal(f.started) {
			f.fail(&TwinError{fr.Member, fr.Host})
		}
	}
}
