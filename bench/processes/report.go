// Package processes measures a cluster over NATS beside etcd and Redis, between real
// processes on loopback. It starts every server itself, and uses TLS for none.
package processes

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"
)

var shapes = []struct{ name, generator string }{
	{"one pair", "ring:2"}, {"one triple", "ring:3:3"}, {"ring of 16 pairs", "ring:16"}, {"ring of 16 triples", "ring:16:3"},
}

var contenders = []struct {
	name, role, server string
	excludesOnly       bool
}{
	{"convene", "convene", "nats", false},
	{"etcd locks", "etcd locks", "etcd", true},
	{"etcd transaction", "etcd transaction", "etcd", true},
	{"Redis claim", "redis claim", "redis", true},
	{"Redis rendezvous", "redis rendezvous", "redis", false},
}

// pause lets the other members' calls arrive, so that the last call really is last.
const pause = 2 * time.Millisecond

// Report runs rounds of interleaved trials that last d each, and writes their
// medians as Markdown.
func Report(ctx context.Context, w io.Writer, rounds int, d time.Duration) error {
	dir, err := os.MkdirTemp("", "convene-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	servers, err := startServers(ctx, dir)
	for _, s := range servers {
		defer s.stop()
	}
	if err != nil {
		return err
	}
	b := bench{w, servers, rounds, d}
	if err := b.rates(ctx); err != nil {
		return err
	}
	return b.latencies(ctx)
}

type bench struct {
	w       io.Writer
	servers map[string]*server
	rounds  int
	length  time.Duration
}

// interleave returns, for each trial, the median of each figure, but the least share.
func (b bench) interleave(ctx context.Context, trials []trial) ([]result, error) {
	all := make([][]result, len(trials))
	for range b.rounds {
		for i, t := range trials {
			r, err := t.run(ctx, b.length)
			if err != nil {
				return nil, fmt.Errorf("%s on %s: %w", t.role, t.generator, err)
			}
			all[i] = append(all[i], r)
		}
	}
	medians := make([]result, len(trials))
	for i, results := range all {
		var rate, share, frames, cpu, delay []float64
		for _, r := range results {
			rate, share, frames = append(rate, r.rate), append(share, r.share), append(frames, r.frames)
			cpu, delay = append(cpu, r.cpu), append(delay, r.delay)
		}
		medians[i] = result{Median(rate), slices.Min(share), Median(frames), Median(cpu), Median(delay)}
	}
	return medians, nil
}

func (b bench) rates(ctx context.Context) error {
	fmt.Fprintln(b.w, "| Shape | Contender | Meetings/s | convene ÷ it | Members that met | Processor µs per meeting | Frames per meeting |")
	fmt.Fprintln(b.w, "| --- | --- | --: | --: | --: | --: | --: |")
	for _, shape := range shapes {
		var trials []trial
		for _, c := range contenders {
			trials = append(trials, trial{role: c.role, generator: shape.generator, server: b.servers[c.server], excludesOnly: c.excludesOnly})
		}
		results, err := b.interleave(ctx, trials)
		if err != nil {
			return err
		}
		for i, r := range results {
			name, ratio, frames := "", figure(results[0].rate/r.rate, 2), ""
			if i == 0 {
				name, ratio, frames = shape.name, "", figure(r.frames, 1)
			}
			fmt.Fprintf(b.w, "| %s | %s | %.0f | %s | %.0f%% | %s | %s |\n",
				name, contenders[i].name, r.rate, ratio, math.Floor(100*r.share), figure(r.cpu, 0), frames)
		}
	}
	return nil
}

func (b bench) latencies(ctx context.Context) error {
	nats := b.servers["nats"]
	results, err := b.interleave(ctx, []trial{
		{role: "relay", generator: "ring:2", server: nats, pause: pause},
		{role: "relay", generator: "ring:2", server: nats},
		{role: "last call", generator: shapes[0].generator, server: nats, pause: pause},
		{role: "last call", generator: shapes[1].generator, server: nats, pause: pause},
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(b.w, "\n| Median latency | µs | ÷ three NATS delays |\n| --- | --: | --: |")
	for i, name := range []string{
		"three one-way NATS delays", "the same with no pause, so that nothing falls asleep",
		"from the last call until a pair has met", "from the last call until a triple has met",
	} {
		fmt.Fprintf(b.w, "| %s | %s | %s |\n", name, figure(results[i].delay, 0), figure(results[i].delay/results[0].delay, 2))
	}
	return nil
}

// figure writes x, or says that the trial gave nothing to work it out from.
func figure(x float64, decimals int) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return "unknown"
	}
	return fmt.Sprintf("%.*f", decimals, x)
}
