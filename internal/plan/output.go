package plan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/convene-go/convene/internal/text/lastline"
)

// Limits on a command that prints part of a plan.
const (
	outputWithin = time.Minute
	maxOutput    = 16 << 20
)

// ErrInterrupted says that SIGINT or SIGTERM came while members.command ran.
var ErrInterrupted = errors.New("interrupted while members.command ran")

// output runs c in dir, and returns what it printed. If it takes too long or prints
// too much, or this process is told to stop, it is killed with its children.
func (c Command) output(dir string, within time.Duration) ([]byte, error) {
	// In a session of its own it cannot wait at a prompt, but gets no Ctrl-C either.
	welcome, release := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer release()
	ctx, cancel := context.WithTimeout(welcome, within)
	defer cancel()

	var complaints lastline.Writer
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = dir, &complaints, &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // ssh's shared connection may hold on to standard error
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start it: %w", err)
	}
	printed, readErr := io.ReadAll(io.LimitReader(stdout, maxOutput+1))
	if len(printed) > maxOutput {
		_ = cmd.Cancel() // it may have ended already
	}
	err = cmd.Wait()
	switch {
	case welcome.Err() != nil:
		return nil, ErrInterrupted
	case len(printed) > maxOutput:
		return nil, fmt.Errorf("it printed more than %d MiB", maxOutput>>20)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("it did not finish within %s%s", formatDuration(within), lastWords(&complaints))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, fmt.Errorf("it failed with %w%s", err, lastWords(&complaints))
	case len(bytes.TrimSpace(printed)) == 0:
		return nil, fmt.Errorf("it printed nothing%s", lastWords(&complaints))
	}
	return printed, readErr
}

// lastWords returns the end of a message, or "" if nothing was written.
func lastWords(complaints *lastline.Writer) string {
	if line := complaints.String(); line != "" {
		return fmt.Sprintf(", and said %.200q", line)
	}
	return ""
}
