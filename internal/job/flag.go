package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A Flag says that a job may still be at work: see [Spec.Flag]. The zero value is none.
type Flag struct {
	Meeting uint64 // the job's
	Why     string
}

// raise writes the flag. If that fails, the outcome still tells, to whoever hears it.
func (f Flag) raise(path string) {
	if path != "" && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		_ = os.WriteFile(path, fmt.Appendf(nil, "%d %s\n", f.Meeting, f.Why), 0o666)
	}
}

// ReadFlag returns the flag at path on this machine. It removes, and does not return, that of
// a meeting which the caller has heard of already.
func ReadFlag(path string, heard uint64) (Flag, error) {
	flag, answered := within(func() Flag {
		text, _ := os.ReadFile(path) // where none can be read, none could be written
		number, why, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
		meeting, _ := strconv.ParseUint(number, 10, 64)
		if why != "" && meeting == heard {
			os.Remove(path)
			return Flag{}
		}
		return Flag{meeting, why}
	}, nil)
	if !answered {
		return flag, errors.New(path + " does not answer")
	}
	return flag, nil
}

// flagSurvivors raises the flag of a task that KILL has not ended, since an agent that has
// lost its supervisor takes the task for dead by now. The task's report lowers it again.
func (s *server) flagSurvivors(t *task, now Instant) {
	if t.flagged || t.work.Flag == "" || t.main.gone || !t.outlastsKill(now) {
		return
	}
	t.flagged, t.flagging = true, true
	flag, path := Flag{t.work.Meeting, "SIGKILL did not end it"}, t.work.Flag
	s.errand(func() func() {
		within(func() bool { flag.raise(path); return true }, nil)
		return func() { t.flagging = false }
	})
}
