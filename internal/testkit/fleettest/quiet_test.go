//go:build ci && linux

package fleettest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/testkit/jobtest"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

func TestCIIdleFleetSendsNothingAndStaysSmall(t *testing.T) {
	t.Parallel()
	const (
		hosts   = 6
		pairs   = hosts * (hosts - 1) / 2
		lease   = time.Second
		refresh = 10 * lease
	)
	l := newLab(t, hosts)
	l.deploy("plan.yaml", fmt.Sprintf(`
members: node[01-%02d]
committees: {combinations: 2}
command: ["true"]
every: 8760h
metrics: 127.0.0.1:9400%s  lease: %v`, hosts, cluster, lease))
	agents := l.agents()
	if !proctest.Eventually(proctest.Patience, func() bool { return l.sum(`convene_committees{state="succeeded"}`) == 2*pairs }) {
		t.Fatalf("the work was not done:\n%s", agents[0].Log())
	}

	// Offers linger after the work, and a busy machine may make a frame seem lost.
	// So the fleet has several chances, which would not help one that chatters.
	const protocol, others = `convene_protocol_frames_total{fate="sent"}`, `convene_fleet_frames_total{fate="sent"}`
	time.Sleep(2 * lease)
	quiet := proctest.Eventually(proctest.Patience, func() bool {
		began, frames, otherFrames, bytes := time.Now(), l.sum(protocol), l.sum(others), l.bytesSent()
		time.Sleep(refresh - time.Since(began))
		frames, otherFrames, bytes = l.sum(protocol)-frames, l.sum(others)-otherFrames, l.bytesSent()-bytes
		t.Logf("in %v, %d hosts sent %d frames of the protocol and %d others; with keep-alives, %d bytes",
			time.Since(began).Round(100*time.Millisecond), hosts, frames, otherFrames, bytes)
		return frames == 0 && otherFrames == 0
	})
	if !quiet || l.sum(protocol) == 0 {
		t.Error("want frames during the work, and none after it")
	}

	for i, agent := range agents {
		memory := peakMemory(agent)
		t.Logf("%s took %.0f MB", l.hosts[i].name, memory)
		if memory == 0 || memory >= memoryLimit {
			t.Errorf("want less than %d MB", memoryLimit)
		}
	}
}

// sum adds up a series over the hosts whose metrics are up.
func (l *lab) sum(series string) (total int) {
	for _, h := range l.hosts {
		client := http.Client{Transport: &http.Transport{DialContext: h.dial, DisableKeepAlives: true}, Timeout: proctest.Patience}
		response, err := client.Get("http://127.0.0.1:9400/metrics")
		if err != nil {
			continue
		}
		page, _ := io.ReadAll(response.Body)
		response.Body.Close()
		_, rest, _ := strings.Cut(string(page), "\n"+series+" ")
		var n float64
		if _, err := fmt.Sscan(rest, &n); err != nil {
			l.T.Fatalf("%s has no %s:\n%s", h.name, series, page)
		}
		total += int(n)
	}
	return total
}

// bytesSent counts all that the hosts have put on the wire.
func (l *lab) bytesSent() (total int) {
	for _, h := range l.hosts {
		_, row, _ := strings.Cut(read(l.T, fmt.Sprintf("/proc/%d/net/dev", h.PID)), "eth0:")
		var n int
		if _, err := fmt.Sscan(strings.Fields(row)[8], &n); err != nil {
			l.T.Fatal(err)
		}
		total += n
	}
	return total
}

// It runs alone, since it is judged by the clock. The hold would take 18 s.
func TestCICleanStartBeginsWithinTwoSeconds(t *testing.T) {
	const limit, chances = 2 * time.Second, 5
	// start returns the time from before the first agent's start to the first job.
	start := func(l *lab, b *jobtest.Beats, flags ...string) time.Duration {
		earlier, began := len(b.All()), time.Now()
		agents := l.agents(flags...)
		if !proctest.Eventually(proctest.Patience, func() bool { return len(b.All()) >= earlier+len(agents) }) {
			t.Fatalf("no job began:\n%s", agents[0].Log())
		}
		for _, agent := range agents {
			agent.Signal(syscall.SIGTERM)
		}
		for _, agent := range agents {
			agent.Ends(0, proctest.Counts{Succeeded: 1})
		}
		return time.UnixMicro(b.All()[earlier].Start).Sub(began).Round(time.Millisecond)
	}
	first, again := time.Hour, time.Hour
	for i := 0; i < chances && max(first, again) >= limit; i++ { // a busy machine only ever adds time
		l := newLab(t, 4)
		b := jobtest.Listen(l.Site)
		b.Calm()
		l.deploy("plan.yaml", "members: node[01-04]\ncommittees: {combinations: 4}"+jobtest.BeatingJobs+cluster)
		first, again = min(first, start(l, b)), min(again, start(l, b, "--fresh"))
	}
	t.Logf("the first job began after %v with no journal, and %v after a clean shutdown", first, again)
	if max(first, again) >= limit {
		t.Errorf("want less than %v", limit)
	}
}
