package job

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// A Supervisor is the agent's handle on its supervisor process. It is safe for
// concurrent use.
type Supervisor struct {
	watchers sync.WaitGroup

	mu     sync.Mutex // guards the links' maps too
	link   *link      // nil from the death of one process to the start of the next
	last   mark
	closed bool
	open   sync.WaitGroup // jobs without an outcome
}

// A link leads to one supervisor process.
type link struct {
	cmd      *exec.Cmd
	requests *outbox[request]
	jobs     map[mark]*Job
	sessions map[mark]int // of the trees that have started
}

// NewSupervisor starts a supervisor process.
func NewSupervisor() (*Supervisor, error) {
	if !mainCalled {
		return nil, errors.New("job.Main must be called first in main or TestMain")
	}
	s := &Supervisor{last: mark(1<<62 | rand.Uint64N(1<<61)&^1)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.connect(); err != nil {
		return nil, err
	}
	return s, nil
}

// Start hands a job to the supervisor without waiting for it to begin. A failure
// to start is reported in the outcome. The caller must not change spec's slices
// afterwards.
func (s *Supervisor) Start(spec Spec) *Job { return s.start(spec, false) }

// start is Start. With rescue set it works even during Close, for the cleanups
// of a dead supervisor's jobs.
func (s *Supervisor) start(spec Spec, rescue bool) *Job {
	j := &Job{sup: s, handed: time.Now(), deadline: spec.Deadline, done: make(chan struct{})}
	var err error
	if spec.Log != "" {
		spec.Log, err = filepath.Abs(spec.Log)
	}
	if err == nil {
		spec.Dir, err = filepath.Abs(spec.Dir)
	}
	j.spec = spec

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed && !rescue {
		err = errors.New(shuttingDown)
	}
	if err == nil {
		err = s.connect()
	}
	if err != nil {
		j.finish(Outcome{Start: j.handed, End: j.handed, Exit: -1, StartError: err.Error()})
		return j
	}
	s.last += 2
	j.link, j.mark = s.link, s.last
	s.link.jobs[j.mark] = j
	s.open.Add(1)
	s.link.requests.send(request{Job: j.mark, Start: &j.spec})
	return j
}

const shuttingDown = "the agent is shutting down"

// Close stops the jobs that still run, and returns when they have their outcomes
// and the supervisor process has gone.
func (s *Supervisor) Close() {
	s.mu.Lock()
	if !s.closed && s.link != nil {
		for m := range s.link.jobs {
			s.link.requests.send(request{Job: m, Stop: Requested, Reason: shuttingDown})
		}
		s.link.thaw()
	}
	s.closed = true
	s.mu.Unlock()
	s.open.Wait()

	s.mu.Lock()
	if s.link != nil {
		s.link.requests.close()
	}
	s.mu.Unlock()
	s.watchers.Wait()
}

func (s *Supervisor) connect() error {
	if s.link != nil {
		return nil
	}
	l, replies, err := launch()
	if err != nil {
		return fmt.Errorf("cannot start the job supervisor: %w", err)
	}
	s.link = l
	s.watchers.Go(func() { s.watch(l, replies) })
	return nil
}

func launch() (*link, *os.File, error) {
	self, err := executable()
	if err != nil {
		return nil, nil, err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		requests.Close()
		return nil, nil, err
	}
	defer theirReplies.Close()
	cmd := &exec.Cmd{
		Path:       self,
		Args:       []string{os.Args[0], supervisorArg},
		Stderr:     os.Stderr,
		ExtraFiles: []*os.File{theirRequests, theirReplies},
		// In the agent's session, Ctrl-C and Ctrl-Z would hit it too.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		requests.Close()
		replies.Close()
		return nil, nil, err
	}
	return &link{cmd, newOutbox[request](requests), map[mark]*Job{}, map[mark]int{}}, replies, nil
}

// thaw wakes a supervisor that somebody has stopped.
func (l *link) thaw() { _ = l.cmd.Process.Signal(syscall.SIGCONT) }

// watch delivers one process's replies, and cleans up when it has gone.
func (s *Supervisor) watch(l *link, replies *os.File) {
	receive(replies, func(r reply) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Outcome == nil {
			l.sessions[r.Job] = r.PID
			return
		}
		l.jobs[r.Job].finish(*r.Outcome)
		delete(l.jobs, r.Job)
		delete(l.sessions, r.Job)
		delete(l.sessions, r.Job+1)
		s.open.Done()
	})
	s.mu.Lock()
	s.link = nil // from here on, l is this goroutine's alone
	s.mu.Unlock()
	l.requests.close()
	if len(l.jobs) > 0 {
		_ = l.cmd.Process.Kill() // in case it is still alive: it must not start jobs during the rescue
	}
	_ = l.cmd.Wait()
	s.rescue(l)
}
