package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/convene-go/convene/bench/processes"
	"github.com/convene-go/convene/internal/testkit/hostlab"
)

// shortJob leaves a byte on its host, by which the jobs are counted.
const shortJob = "echo >> ~/ran"

// sshRate compares convene with GNU parallel on short jobs. Each runs one job at a time on
// a host, over one connection to it, and is timed from start to exit. Only parallel may
// give a job to whichever host is free, and only convene keeps logs and a journal.
func sshRate(ctx context.Context) error {
	hosts, each := choose(6, 2), choose(100, 5)
	jobs := hosts * each
	return withLab(ctx, hostlab.Config{Hosts: hosts}, func(l lab) error {
		plan := fmt.Sprintf("committees: {list: [[%s]]}\ncommand: %s\n", strings.Join(slices.Repeat(l.Names(), each), "], ["), shortJob)
		parallel := slices.Concat([]string{"parallel", "-M", "-S", "1/" + strings.Join(l.Names(), ",1/"), "-N0", shortJob, ":::"}, slices.Repeat([]string{"x"}, jobs))
		contenders := []struct {
			name    string
			run     func() (float64, error)
			seconds []float64
		}{
			{name: "`parallel -M -S`", run: func() (float64, error) { return l.timed(ctx, parallel...) }},
			{name: "convene, sending itself first", run: func() (float64, error) {
				if err := l.emptyCaches(); err != nil {
					return 0, err
				}
				return l.run(ctx, plan)
			}},
			{name: "convene", run: func() (float64, error) { return l.run(ctx, plan) }},
		}
		for range choose(5, 1) {
			for i, c := range contenders {
				seconds, err := c.run()
				if err != nil {
					return err
				}
				if ran := l.takeCount(); ran != jobs {
					return fmt.Errorf("%s ran %d jobs of %d", c.name, ran, jobs)
				}
				contenders[i].seconds = append(c.seconds, seconds)
			}
		}
		table(fmt.Sprintf("%d jobs on %d hosts", jobs, hosts), "Seconds", "Jobs/s", "Against `parallel`")
		for _, c := range contenders {
			seconds := processes.Median(c.seconds)
			row(c.name, fmt.Sprintf("%.2f", seconds), fmt.Sprintf("%.0f", float64(jobs)/seconds), fmt.Sprintf("%.1f×", processes.Median(contenders[0].seconds)/seconds))
		}
		return nil
	})
}

func (l lab) emptyCaches() error {
	for _, h := range l.Hosts {
		if err := os.RemoveAll(filepath.Join(h.Home, ".cache")); err != nil {
			return err
		}
	}
	return nil
}

// takeCount returns how often shortJob has run on the hosts since the last call.
func (l lab) takeCount() (ran int) {
	for _, h := range l.Hosts {
		path := filepath.Join(h.Home, "ran")
		if marks, err := os.ReadFile(path); err == nil && os.Remove(path) == nil {
			ran += len(marks)
		}
	}
	return ran
}
