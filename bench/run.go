package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/convene-go/convene/bench/scale"
)

// runAllPairs times "convene run" with a job that does nothing, on two plans of which
// one has ten times the other's committees.
func runAllPairs(ctx context.Context) error {
	return withConvene(ctx, func(convene string) error {
		table("Members", "Jobs", "Seconds", "Jobs/s", "Peak memory, MB")
		for _, members := range choose([]int{81, 256}, []int{12}) {
			plan := filepath.Join(filepath.Dir(convene), fmt.Sprint("pairs-", members, ".yaml"))
			text := fmt.Sprintf("members: n[1-%d]\ncommittees: {combinations: 2}\nrun_on: first\ncommand: [\"true\"]\n", members)
			if err := os.WriteFile(plan, []byte(text), 0o600); err != nil {
				return err
			}
			var out, log strings.Builder
			c := command(ctx, convene, "run", plan, "--json")
			c.Stdout, c.Stderr = &out, &log
			began := time.Now()
			if err := c.Start(); err != nil {
				return err
			}
			ended, peak := make(chan struct{}), make(chan string)
			go func() { peak <- watchMemory(c.Process.Pid, ended) }()
			err := c.Wait()
			seconds := time.Since(began).Seconds()
			close(ended)
			megabytes := <-peak
			var summary struct{ Succeeded int }
			if err != nil || json.Unmarshal([]byte(out.String()), &summary) != nil || summary.Succeeded != members*(members-1)/2 {
				return fmt.Errorf("%s did not do every job (%v):\n%s%s", c, c.ProcessState, &log, &out)
			}
			row(fmt.Sprint(members), fmt.Sprint(summary.Succeeded), fmt.Sprintf("%.1f", seconds),
				fmt.Sprintf("%.0f", float64(summary.Succeeded)/seconds), megabytes)
		}
		return nil
	})
}

// watchMemory returns the peak of a process with its supervisor, once that has ended.
func watchMemory(pid int, ended <-chan struct{}) (megabytes string) {
	for most := 0.0; ; most = max(most, scale.FamilyMegabytes(pid)) {
		select {
		case <-ended:
			if most == 0 {
				return "unknown"
			}
			return fmt.Sprintf("%.0f", most)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
