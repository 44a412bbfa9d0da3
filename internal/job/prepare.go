package job

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/convene-go/convene/internal/joblog"
)

// diskPatience is how long a file may take to answer before it counts as hung.
var diskPatience = 10 * time.Second

// within returns what get does, unless that takes longer than diskPatience. It then leaves
// get running, and passes its result to late, if that is not nil.
func within[T any](get func() T, late func(T)) (_ T, ok bool) {
	got, abandoned := make(chan T), make(chan struct{})
	go func() {
		value := get()
		select {
		case got <- value:
		case <-abandoned:
			if late != nil {
				late(value)
			}
		}
	}()
	timer := time.NewTimer(diskPatience)
	defer timer.Stop()
	select {
	case value := <-got:
		return value, true
	case <-timer.C:
		close(abandoned)
		var none T
		return none, false
	}
}

// openLog opens a job's log, and does not hang.
func openLog(spec *Spec) (*joblog.Writer, error) {
	type opened struct {
		log *joblog.Writer
		err error
	}
	o, ok := within(func() (o opened) {
		o.log, o.err = joblog.Open(spec.Log, spec.MaxLog)
		return o
	}, func(o opened) {
		if o.err == nil {
			o.log.Close()
		}
	})
	if !ok {
		o.err = fmt.Errorf("%s has not answered for %v", spec.Log, diskPatience)
	}
	if o.err != nil {
		return nil, fmt.Errorf("cannot open the log: %w", o.err)
	}
	return o.log, nil
}

// A preparation is what the disk says of a job before it starts.
type preparation struct {
	main, cleanup program
	flag          string // what its [Spec.Flag] holds, if it is there
	flagged       bool
}

// A program is a command, and where its file is or why it cannot start.
type program struct {
	command Command
	path    string
	err     error
}

// prepare touches every file that a task's start needs, and then queues it. So a hung disk
// holds up this task, and not the loop in a fork.
func (s *server) prepare(t *task) {
	w := *t.work
	s.errand(func() func() {
		p, answered := within(func() preparation { return prepare(&w) }, nil)
		var log *sink
		var err error
		switch {
		case !answered:
			err = fmt.Errorf("the job's folder, program or log has not answered for %v", diskPatience)
		case w.Stream:
			log = &sink{to: t.stream}
		case w.Log != "":
			var file *joblog.Writer
			if file, err = openLog(&w.Spec); err == nil {
				log = &sink{to: file}
			}
		}
		return func() {
			switch {
			case t.cause != NotStopped: // it has been reported, or is about to be
				go log.Close()
			case err != nil:
				s.postpone(t, err)
			case p.flagged:
				t.sink = log
				t.stop(Withheld, p.flag, Now())
			default:
				t.sink, t.main.program, t.cleanup.program = log, p.main, p.cleanup
				s.queue = append(s.queue, t)
			}
		}
	})
}

func prepare(w *work) preparation {
	p := preparation{main: locate(w.Command, w.Dir)}
	if len(w.Cleanup) > 0 {
		p.cleanup = locate(w.Cleanup, w.Dir)
	}
	if w.Flag != "" {
		text, err := os.ReadFile(w.Flag)
		p.flag, p.flagged = string(text), err == nil
	}
	if w.Result != "" {
		os.Remove(w.Result) // left by an agent that died
	}
	return p
}

func locate(command Command, dir string) program {
	p := program{command: command}
	_, _ = os.Stat(dir + "/.")
	switch {
	case len(command) == 0:
		p.err = errors.New("the command is empty")
	case strings.Contains(command[0], "/"):
		p.path = command[0]
		_, _ = os.Stat(inFolder(dir, p.path))
	default:
		if p.path, p.err = exec.LookPath(command[0]); p.err != nil {
			p.err = fmt.Errorf("%q is not in PATH; a program in the job's folder needs ./ before its name", command[0])
		}
	}
	return p
}

func inFolder(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
