package progress

import (
	"bytes"
	"io"
	"sync"
)

// maxQueued bounds the output that waits for a reader. That is some ten thousand lines.
const maxQueued = 1 << 20

// outlet does writes in order on a goroutine of its own, so that a reader who has stopped
// holds up neither jobs nor signals. Past maxQueued it drops lines, and later says how many.
type outlet struct {
	dropped func(lines int)
	idle    sync.Cond // signalled when the queue is empty

	mu     sync.Mutex
	queue  []func() // the first is being done
	queued int      // bytes
	lost   int
}

func newOutlet(dropped func(lines int)) *outlet {
	o := &outlet{dropped: dropped}
	o.idle.L = &o.mu
	return o
}

// do queues an action that writes so many bytes. One of size 0 is never dropped.
func (o *outlet) do(size int, action func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if size > 0 && o.queued >= maxQueued {
		o.lost++
		return
	}
	o.queued += size
	o.queue = append(o.queue, func() {
		action()
		o.mu.Lock()
		o.queued -= size
		lost := 0
		if o.queued < maxQueued/2 { // or the notice itself might be dropped
			lost, o.lost = o.lost, 0
		}
		o.mu.Unlock()
		if lost > 0 {
			o.dropped(lost)
		}
	})
	if len(o.queue) == 1 {
		go o.drain()
	}
}

func (o *outlet) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 {
		next := o.queue[0]
		o.mu.Unlock()
		next()
		o.mu.Lock()
		o.queue = o.queue[1:]
	}
	o.idle.Broadcast()
}

// wait blocks until all that is queued has been done.
func (o *outlet) wait() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 {
		o.idle.Wait()
	}
}

// through is a writer of whole lines that never blocks.
type through struct {
	*outlet
	to io.Writer
}

func (t through) Write(line []byte) (int, error) {
	kept := bytes.Clone(line)
	t.do(len(kept), func() { _, _ = t.to.Write(kept) }) // there is nowhere to report that it failed
	return len(line), nil
}
