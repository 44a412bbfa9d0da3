package via

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/text/lastline"
	"github.com/convene-go/convene/internal/text/phrase"
)

// patience is how long a host that is being connected to may neither answer nor read.
var patience = 20 * time.Second

// commandFor returns the command whose input and output lead to sh on a host.
func commandFor(p *plan.Plan, host string) *exec.Cmd {
	argv := []string(p.Via)
	switch {
	case slices.Equal(argv, []string{plan.ViaSSH}):
		// The keep-alive ends an ssh that has lost both convene and its host.
		argv = []string{"ssh", "-T", "-o", "BatchMode=yes", "-o", "RemoteCommand=none", "-o", "ServerAliveInterval=15", "--", host, "sh"}
	case slices.Equal(argv, []string{plan.ViaSrun}):
		// The step has the whole node, and shares it with any that the jobs start.
		argv = []string{"srun", "--nodelist=" + host, "--nodes=1", "--ntasks=1", "--ntasks-per-node=1",
			"--overlap", "--whole", "--cpu-bind=none", "--mpi=none", "--job-name=convene", "sh"}
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = p.Dir
	// Without a terminal and a dialogue nothing can wait for a password, a jump host
	// included, and Ctrl-C reaches convene alone.
	cmd.Env = append(cmd.Environ(), "CONVENE_HOST="+host, "SSH_ASKPASS_REQUIRE=never")
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool { // they would have srun label, divert or cut the lines
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"SLURM_LABELIO", "SLURM_UNBUFFEREDIO", "SLURM_STDINMODE", "SLURM_STDOUTMODE", "SRUN_INPUT", "SRUN_OUTPUT"}, name)
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 100 * time.Millisecond // a shared connection's master may keep standard error
	return cmd
}

// A connection is a running command that leads to a host.
type connection struct {
	listener
	cmd           *exec.Cmd
	input, output *os.File
	complaints    lastline.Writer
	exited        chan struct{}

	// watchdog hangs up on a host that makes no progress, until it has been stopped.
	watchdog  *time.Timer
	timedOut  atomic.Bool
	connected atomic.Bool
	closing   sync.Once
}

func connect(cmd *exec.Cmd) (*connection, error) {
	theirInput, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirInput.Close()
	output, theirOutput, err := os.Pipe()
	if err != nil {
		input.Close()
		return nil, err
	}
	defer theirOutput.Close()
	c := &connection{listener: newListener(output), cmd: cmd, input: input, output: output, exited: make(chan struct{})}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirInput, theirOutput, &c.complaints
	if err := cmd.Start(); err != nil {
		input.Close()
		output.Close()
		return nil, err
	}
	c.watchdog = time.AfterFunc(patience, func() {
		c.timedOut.Store(true)
		c.Close()
	})
	go func() {
		defer close(c.exited)
		_ = cmd.Wait() // Why reports it
	}()
	return c, nil
}

// established ends the watchdog's part: from here on the lease tells.
func (c *connection) established() {
	c.connected.Store(true)
	c.watchdog.Stop()
	c.complaints.Reset()
}

func (c *connection) Write(data []byte) (n int, err error) {
	for piece := range slices.Chunk(data, 64<<10) {
		written, err := c.input.Write(piece)
		if n += written; err != nil {
			return n, err
		}
		if !c.connected.Load() {
			c.watchdog.Reset(patience)
		}
	}
	return n, nil
}

// A command whose input has ended has exitGrace to end by itself, and as much again after TERM.
const exitGrace = 2 * time.Second

// Close hangs up, and does not wait for the command's end.
func (c *connection) Close() error {
	c.closing.Do(func() {
		c.input.Close()
		_ = c.output.SetReadDeadline(time.Unix(0, 1))
		grace := exitGrace
		if !c.connected.Load() {
			grace = 0 // it may not be reading yet, and has no jobs to stop
		}
		go func() {
			defer c.output.Close()
			for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
				if c.exitsWithin(grace) {
					return
				}
				_ = syscall.Kill(-c.cmd.Process.Pid, sig)
				grace = exitGrace
			}
		}()
	})
	return nil
}

func (c *connection) exitsWithin(limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-c.exited:
		return true
	case <-timer.C:
		return false
	}
}

// Why says what has ended the connection.
func (c *connection) Why() string {
	if c.timedOut.Load() {
		why := fmt.Sprintf("no answer for %v", patience)
		if said := phrase.Printable(c.complaints.String()); said != "" {
			why += ", after: " + said
		}
		return why
	}
	if !c.exitsWithin(500 * time.Millisecond) {
		return "the connection was closed"
	}
	ended := fmt.Sprintf("%s ended (%v)", filepath.Base(c.cmd.Args[0]), c.cmd.ProcessState)
	if !c.cmd.ProcessState.Exited() {
		return ended
	}
	return cmp.Or(phrase.Printable(c.complaints.String()), ended)
}
