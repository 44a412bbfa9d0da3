//go:build ci

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/testkit/repotest"
)

var exitsWith = regexp.MustCompile(`# exits (\d+)`)

// Each page runs from the top, in a copy of the repository that no other page has used.
func TestCIManualsCommandsRun(t *testing.T) {
	for _, p := range manual(t) {
		if len(p.blocks["console"]) == 0 {
			continue
		}
		t.Run(filepath.Base(p.name), func(t *testing.T) {
			t.Parallel()
			dir := repotest.Copy(t)
			for _, block := range p.blocks["console"] {
				if !strings.HasPrefix(block.text, "$ ") {
					t.Errorf("%s: a console block starts with a command, after \"$ \"", block.at)
				}
				for line := range strings.Lines(strings.ReplaceAll(block.text, "\\\n", "")) {
					if command, ok := strings.CutPrefix(line, "$ "); ok {
						runExample(t, block.at, dir, command)
					}
				}
			}
		})
	}
}

// A block that starts with "package main" is a whole program; any other is a part of one.
func TestCIManualsProgramsRun(t *testing.T) {
	for _, block := range blocksOf(t, "go") {
		if strings.HasPrefix(block.text, "package main\n") {
			file := filepath.Join(t.TempDir(), "main.go")
			if err := os.WriteFile(file, []byte(block.text), 0o644); err != nil {
				t.Fatal(err)
			}
			runExample(t, block.at, repotest.Root(t), "go run '"+file+"'")
		}
	}
}

// runExample demands exit status 0, or the one that a comment "# exits N" gives.
func runExample(t *testing.T, at, dir, command string) {
	t.Helper()
	want := 0
	if match := exitsWith.FindStringSubmatch(command); match != nil {
		want, _ = strconv.Atoi(match[1]) // it is all digits
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", command)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != want {
		t.Errorf("%s: %s: want exit status %d, got %v\n%s", at, strings.TrimSpace(command), want, err, out)
		return
	}
	t.Logf("%5.1f s of CPU: %s", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), strings.TrimSpace(command))
}
