package job

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	// pollInterval separates two looks at processes that are being stopped.
	pollInterval = 25 * time.Millisecond
	// longestNap bounds how late a deadline is noticed after a suspend, during which
	// Go's timers do not run.
	longestNap = 100 * time.Millisecond
)

var mainCalled bool

func isSupervisor() bool { return len(os.Args) == 2 && os.Args[1] == supervisorArg }

// Main must come first in the main function, or TestMain, of a program that runs
// jobs. In a supervisor process it does that work and exits; in any other it
// returns at once.
func Main() {
	mainCalled = true
	if !isSupervisor() {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, "convene: job supervisor:", err)
		os.Exit(2)
	}
	syscall.Exit(0) // under the race detector, os.Exit would hold Close up for a second
}

// A server is the supervisor process's state. One goroutine owns it, and does
// all forking, signalling and reaping.
type server struct {
	replies *outbox[reply]
	tasks   map[mark]*task
	queue   []*task // not yet started, oldest first
	leaders map[int]*tree

	// strangers are the orphans that bear no sign of their job, each with the
	// newest mark that had started when it was first seen.
	strangers map[int]mark
	newest    mark

	orphanMarks func() []mark
	lookAt      Instant // of the next look at the process table, if one is needed
	reaped      bool    // a child has exited since the last sweep
	reports     sync.WaitGroup
}

func serve() error {
	for _, fd := range []int{requestsFD, repliesFD} {
		syscall.CloseOnExec(fd)
		if err := syscall.SetNonblock(fd, true); err != nil {
			return fmt.Errorf("not started by an agent: %w", err)
		}
	}
	if err := adoptOrphans(); err != nil {
		return fmt.Errorf("cannot adopt orphans: %w", err)
	}
	// The supervisor exits only once the agent has gone. These signals are caught
	// rather than ignored, because jobs would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)

	requests := make(chan request, 256)
	go func() {
		defer close(requests)
		receive(os.NewFile(requestsFD, "requests"), func(r request) { requests <- r })
	}()
	ask, answer := make(chan struct{}), make(chan []mark)
	s := &server{
		replies:     newOutbox[reply](os.NewFile(repliesFD, "replies")),
		tasks:       map[mark]*task{},
		leaders:     map[int]*tree{},
		orphanMarks: func() []mark { ask <- struct{}{}; return <-answer },
	}
	go func() {
		runtime.LockOSThread() // jobs die with the thread that forked them
		s.run(requests)
		s.reports.Wait()
		close(ask)
	}()
	for range ask {
		answer <- orphanMarks()
	}
	return nil
}

// run returns when the agent has gone, and every job after it.
func (s *server) run(requests <-chan request) {
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	timer := time.NewTimer(0)
	for requests != nil || len(s.tasks) > 0 {
		select {
		case r, ok := <-requests:
			if ok {
				s.handle(r)
			} else {
				requests = nil
			}
		case <-exits:
		case <-timer.C:
		}
		// Renewals and stops never wait behind a backlog of forks.
		for range len(requests) {
			s.handle(<-requests)
		}
		s.reap()
		now := Now()
		for _, t := range s.tasks {
			if requests == nil {
				t.stop(AgentLost, "", now)
			}
			t.expire(now)
		}
		s.sweep(now)
		s.startNext()
		if wake := s.advance(); wake == never {
			timer.Stop()
		} else {
			timer.Reset(min(time.Duration(wake-Now()), longestNap))
		}
	}
}

func (s *server) handle(r request) {
	switch t := s.tasks[r.Job]; {
	case r.Start != nil:
		t = &task{spec: r.Start, main: &tree{mark: r.Job}}
		s.tasks[r.Job] = t
		s.queue = append(s.queue, t)
	case t == nil: // the job has ended, and its outcome is on the way
	case r.Stop != NotStopped:
		s.reap()
		t.stop(r.Stop, r.Reason, Now())
	default:
		t.spec.Deadline = r.Deadline
	}
}

func (s *server) reap() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		s.reaped = true
		delete(s.strangers, pid)
		if t := s.leaders[pid]; t != nil {
			delete(s.leaders, pid)
			t.exited, t.status = true, status
		}
	}
}

// startNext starts one job, so that the others are looked after between forks.
func (s *server) startNext() {
	if len(s.queue) == 0 {
		return
	}
	t := s.queue[0]
	s.queue[0], s.queue = nil, s.queue[1:]
	t.expire(Now())
	if t.cause != NotStopped {
		return
	}
	if t.spec.Log != "" {
		os.Remove(resultFile(t.spec.Log)) // left by an agent that died
	}
	s.start(t.main, t.spec.Command, t.spec)
	if t.spec.Timeout > 0 {
		t.timeoutAt = Now().Add(t.spec.Timeout)
	}
}

func (s *server) start(t *tree, command Command, spec *Spec) {
	t.began = time.Now()
	t.err = t.fork(command, spec)
	t.gone = t.err != nil
	if t.pid != 0 {
		s.leaders[t.pid] = t
		s.newest = max(s.newest, t.mark|1)
		s.replies.send(reply{Job: t.mark, PID: t.pid})
	}
}

// advance starts the cleanups that are due and reports the jobs that are over.
// It returns when there will next be something to do.
func (s *server) advance() Instant {
	wake, now := never, Now()
	if len(s.queue) > 0 {
		wake = now
	}
	cleaned := false
	for m, t := range s.tasks {
		if t.cleanupDue(now) {
			if cleaned { // one fork per pass of the loop, as in startNext
				wake = now
				continue
			}
			cleaned = true
			t.cleanup = &tree{mark: m + 1}
			t.cleanupBy = t.spec.cleanupBy(t.stoppedAt, now)
			s.start(t.cleanup, t.spec.Cleanup, t.spec)
		}
		if !t.over() {
			wake = min(wake, t.nextEvent(now))
			continue
		}
		delete(s.tasks, m)
		end := time.Now()
		s.reports.Go(func() { s.replies.send(reply{Job: m, Outcome: t.outcome(end)}) })
	}
	return wake
}
