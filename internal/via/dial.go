package via

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/convene-go/convene/internal/job"
)

// At most atOnce connections are opened at a time, which is below the ten at which sshd
// begins to drop them, as on a jump host. One that has had no answer for slowDial no
// longer counts, so that dead hosts do not keep the others waiting.
const (
	atOnce   = 8
	slowDial = 4 * time.Second
)

// take waits for a token, and returns the function that gives it back, or nil if ctx ends.
func take(ctx context.Context, tokens chan struct{}) (release func()) {
	select {
	case tokens <- struct{}{}:
		return sync.OnceFunc(func() { <-tokens })
	case <-ctx.Done():
		return nil
	}
}

// dial makes one connection.
func (h *host) dial(ctx context.Context) (*job.Remote, *failure) {
	p, name, release := h.config.Plan, h.name, take(ctx, h.dials)
	if release == nil {
		return nil, &failure{text: ctx.Err().Error()}
	}
	defer release()
	defer time.AfterFunc(slowDial, release).Stop()
	h.change(h.startTiming) // the wait for a turn is no absence
	c, err := connect(commandFor(p, name))
	if job.IsShortage(err) {
		h.config.Fail(fmt.Errorf("cannot connect to %s, for want of this machine's own resources: %w; raise 'ulimit -n' or 'ulimit -u'", name, err))
	}
	if err != nil {
		return nil, &failure{err.Error(), !job.IsShortage(err)}
	}
	h.workers.Go(func() { <-c.exited })
	defer context.AfterFunc(ctx, func() { c.Close() })()

	g := &greeting{Dir: p.Dir, Files: h.files, Lease: p.Cluster.Lease}
	if len(p.Files) > 0 { // hosts may share a home, and each has a copy of its own
		sum := sha256.Sum256(slices.Concat(h.digest, []byte(p.Path+"\x00"+name)))
		g.Copy = hex.EncodeToString(sum[:16])
	}
	if failed := h.build.install(c, g, release, func(send func()) {
		// At its first try the host is not absent, however long it waits for its turn and its link.
		h.change(func() {
			if h.reach.Reason == "" {
				h.stopTiming()
			}
		})
		if release := take(ctx, h.uploads); release != nil {
			defer release()
			h.announce.Do(func() { h.config.Log.Info("sending this build of convene to the hosts that lack it") })
			send()
		}
	}); failed != nil {
		c.Close()
		return nil, failed
	}
	c.established()
	remote, err := job.Attach(c, p.Cluster.Lease, p.StopWithin)
	if err != nil {
		return nil, &failure{text: err.Error()}
	}
	return remote, nil
}
