package hostlab

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// Space is a network, a host name and a table of mounts. It has no name, and is kept
// by a process that ends with this one, however that ends.
type Space struct {
	PID int // of a process that is in it for as long as it lasts

	kinds  []string // of namespace, as flags of unshare and nsenter
	keeper *exec.Cmd
	input  io.Closer
}

// NewSpace returns a space that shares this process's view of processes.
func NewSpace() (*Space, error) { return newSpace([]string{"--net", "--uts", "--mount"}) }

// newSealedSpace returns one with its own processes too, which all end when it does.
func newSealedSpace() (*Space, error) {
	s, err := newSpace([]string{"--net", "--uts", "--mount", "--pid"}, "--fork", "--kill-child", "--mount-proc")
	if err != nil {
		return nil, err
	}
	child, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", s.PID))
	if err == nil {
		s.PID, err = strconv.Atoi(strings.TrimSpace(string(child)))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func newSpace(kinds []string, flags ...string) (*Space, error) {
	// As process 1 it adopts orphans, which need no reaping while SIGCHLD is ignored.
	const keep = "echo ready; exec env --ignore-signal=CHLD cat"
	s := &Space{kinds: kinds, keeper: exec.Command("unshare", slices.Concat(kinds, flags, []string{"--propagation", "private", "sh", "-c", keep})...)}
	s.input, _ = s.keeper.StdinPipe()
	output, _ := s.keeper.StdoutPipe()
	s.keeper.Stderr = s.keeper.Stdout
	if err := s.keeper.Start(); err != nil {
		return nil, err
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		s.Close()
		return nil, fmt.Errorf("cannot make namespaces, which takes root: %s", line)
	}
	s.PID = s.keeper.Process.Pid
	return s, nil
}

// Close returns when the space's keeper has gone.
func (s *Space) Close() {
	s.input.Close()
	_ = s.keeper.Wait()
}

// Enter returns the command line that runs argv in the space. Unless the space has
// its own processes, there is none in between.
func (s *Space) Enter(argv ...string) []string {
	return slices.Concat([]string{"setpriv", "--pdeathsig", "KILL", "nsenter", "--target", strconv.Itoa(s.PID)}, s.kinds, argv)
}

// Shell runs a script in the space, as root, with args as $1, $2 and so on.
func (s *Space) Shell(script string, args ...string) error {
	_, err := output(s.Enter(append([]string{"sh", "-ec", script, "sh"}, args...)...))
	return err
}

// output runs a command line to its end, and returns its standard output.
func output(argv []string) (string, error) {
	var complaints strings.Builder
	c := exec.Command(argv[0], argv[1:]...)
	c.Stderr = &complaints
	out, err := c.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", c, err, out, &complaints)
	}
	return string(out), err
}
