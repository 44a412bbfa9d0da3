package processes

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/cluster/natsnet"
)

// serveNATS runs the server that natsnet embeds, but in a process of its own like the
// peers' servers. Embedded in a member, it would save that member's frames a socket.
func serveNATS(w *worker) (func(context.Context) error, error) {
	t, err := natsnet.Connect(context.Background(), natsnet.Config{Servers: []string{w.Server}})
	if err != nil {
		return nil, err
	}
	return nil, t.Wait(context.Background())
}

// join uses the defaults throughout, JSON values included.
func join(w *worker) (*cluster.Member[int64], error) {
	t, err := natsnet.Connect(context.Background(), natsnet.Config{URL: w.Server, Namespace: w.Trial})
	if err != nil {
		return nil, err
	}
	if err := t.Wait(context.Background()); err != nil {
		return nil, err
	}
	m, err := cluster.Join(w.graph, w.name(), t, cluster.JSON[int64](), cluster.WithCleanStart())
	w.frames = func() uint64 { return m.Status().Sent }
	return m, err
}

// meetRepeatedly holds empty meetings, closing barrier included.
func meetRepeatedly(w *worker) (func(context.Context) error, error) {
	member, err := join(w)
	return func(ctx context.Context) error {
		m, err := member.Meet(ctx, 0)
		if err != nil {
			return err
		}
		if m.Members()[0] == w.name() {
			w.met(m.Committee())
		}
		return m.Leave(ctx)
	}, err
}

// meetAfterPause lets the members of one committee take turns to call last. Each
// brings the time of its call, so each knows how long after the last one it met.
func meetAfterPause(w *worker) (func(context.Context) error, error) {
	member, err := join(w)
	sample := 0
	return func(ctx context.Context) error {
		sample++
		if sample%w.graph.NumMembers() == int(w.Member) {
			time.Sleep(w.Pause)
		}
		m, err := member.Meet(ctx, time.Now().UnixNano())
		if err != nil {
			return err
		}
		if delay := time.Since(time.Unix(0, slices.Max(m.Values()))); w.counts() {
			w.Delays[sample] = delay
		}
		return m.Leave(ctx)
	}, err
}

// relay is the floor under meetAfterPause: two bare NATS clients pass a message of a
// frame's size there, back and there again. They take turns to begin, after the same
// pause, and answer from within the subscription's callback.
func relay(w *worker) (func(context.Context) error, error) {
	const size, hops = 128, 3
	conn, err := nats.Connect(w.Server)
	if err != nil {
		return nil, err
	}
	here, there := w.Trial+"."+strconv.Itoa(int(w.Member)), w.Trial+"."+strconv.Itoa(1-int(w.Member))
	arrived := make(chan time.Duration, 1)
	_, err = conn.Subscribe(here, func(m *nats.Msg) {
		m.Data[0]++
		if m.Data[0] < hops {
			_ = conn.Publish(there, m.Data) // a failure leaves the trial without samples
		} else {
			arrived <- time.Since(time.Unix(0, int64(binary.BigEndian.Uint64(m.Data[1:]))))
		}
	})
	sample := 0
	return func(ctx context.Context) error {
		sample++
		if sample%2 == int(w.Member) {
			time.Sleep(w.Pause)
			message := make([]byte, size)
			binary.BigEndian.PutUint64(message[1:], uint64(time.Now().UnixNano()))
			return conn.Publish(there, message)
		}
		select {
		case delay := <-arrived:
			if w.counts() {
				w.Delays[sample] = delay
			}
		case <-ctx.Done():
		}
		return nil
	}, errors.Join(err, conn.Flush())
}
