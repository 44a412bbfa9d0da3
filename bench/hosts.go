package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/convene-go/convene/bench/processes"
	"github.com/convene-go/convene/internal/testkit/hostlab"
)

// hostCost measures a run over ssh with one job for each host, as the hosts get more. Memory
// is PSS. These hosts share the pages of their programs, as real ones cannot: so the first row
// tells best what a host pays, and the anonymous part is what does not depend on that.
func hostCost(ctx context.Context) error {
	sizes := choose([]int{1, 10, 25, 50, 100}, []int{1, 3})
	return withLab(ctx, hostlab.Config{Hosts: slices.Max(sizes), SharedHome: true}, func(l lab) error {
		if _, err := l.run(ctx, oneJobEach(l.Names()[:1], "true")); err != nil { // fills the cache
			return err
		}
		table("Hosts", "Seconds", "ms for each further host", "Login node: convene, MB", "ssh, MB", "Both, for each further host",
			"A host: convene, MB", "Of that, anonymous", "sshd, MB")
		var firstSeconds, firstLogin float64
		for _, n := range sizes {
			var times []float64
			for range choose(3, 1) {
				seconds, err := l.run(ctx, oneJobEach(l.Names()[:n], "true"))
				if err != nil {
					return err
				}
				times = append(times, seconds)
			}
			m, err := l.memoryDuringJobs(ctx, n)
			if err != nil {
				return err
			}
			seconds, login := processes.Median(times), m.convene+m.ssh
			furtherTime, furtherMemory := "", ""
			if n == 1 {
				firstSeconds, firstLogin = seconds, login
			} else {
				furtherTime, furtherMemory = tenths(1000*(seconds-firstSeconds)/float64(n-1)), tenths((login-firstLogin)/float64(n-1))
			}
			row(fmt.Sprint(n), fmt.Sprintf("%.2f", seconds), furtherTime, tenths(m.convene), tenths(m.ssh), furtherMemory,
				tenths(m.remote), tenths(m.remoteAnonymous), tenths(m.sshd))
		}
		return nil
	})
}

func oneJobEach(hosts []string, job string) string {
	return fmt.Sprintf("committees: {list: [[%s]]}\ncommand: %q\n", strings.Join(hosts, "], ["), job)
}

func tenths(x float64) string { return fmt.Sprintf("%.1f", x) }

// memory is in MB.
type memory struct {
	convene, ssh                  float64 // on the login node
	remote, remoteAnonymous, sshd float64 // the mean of the hosts
}

// memoryDuringJobs measures at a moment when each of the first n hosts has a job.
func (l lab) memoryDuringJobs(ctx context.Context, n int) (m memory, _ error) {
	ended := make(chan error, 1)
	go func() {
		_, err := l.run(ctx, oneJobEach(l.Names()[:n], "exec sleep 120"))
		ended <- err
	}()
	for _, h := range l.Hosts[:n] {
		for len(h.Find(hostlab.Named("sleep"))) == 0 {
			select {
			case err := <-ended:
				return m, errors.Join(fmt.Errorf("no job was seen on %s", h.Name), err)
			case <-time.After(50 * time.Millisecond):
			}
		}
	}
	m.convene, m.ssh = megabytes(l.Login, isConvene, "Pss"), megabytes(l.Login, hostlab.Named("ssh"), "Pss")
	for _, h := range l.Hosts[:n] {
		m.remote += megabytes(h, isConvene, "Pss") / float64(n)
		m.remoteAnonymous += megabytes(h, isConvene, "Pss_Anon") / float64(n)
		m.sshd += megabytes(h, hostlab.Named("sshd"), "Pss") / float64(n)
	}
	for _, p := range l.Login.Find(hostlab.Named("convene")) {
		p.Signal(syscall.SIGINT)
	}
	<-ended // with the status of an interrupted run
	if m.convene == 0 || m.ssh == 0 || m.remote == 0 {
		return m, fmt.Errorf("some processes were not found: %+v", m)
	}
	return m, nil
}

// isConvene is true of the command, a relay and a supervisor.
func isConvene(p hostlab.Process) bool {
	return strings.HasPrefix(p.Name, "convene") || p.Name == "job-supervisor"
}

func megabytes(h *hostlab.Host, kind hostlab.Kind, figure string) (sum float64) {
	for _, p := range h.Find(kind) {
		sum += p.Megabytes(figure)
	}
	return sum
}
