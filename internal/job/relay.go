package job

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// A Site is where a relay's jobs run.
type Site struct {
	Dir   string // their working folder
	Flags string // a folder that outlasts the relay, for [Spec.Flag]
	// Patience is how long the relay stays without word from its agent.
	Patience time.Duration
}

// A relay stands in for the agent on a host. So the supervisor there is the same as a local
// one, and each of the two ends the jobs if the other dies.
type relay struct {
	Site
	supervisor *Supervisor
	replies    *outbox[reply]
	results    string // a folder for $CONVENE_RESULT
	running    sync.WaitGroup

	mu   sync.Mutex
	jobs map[mark]*Job // by the agent's mark
}

// Relay runs jobs for the [Remote] at the other end of a connection. It returns when that is
// gone or silent, or this process is told to end, and no job is left.
func Relay(requests io.Reader, replies io.WriteCloser, site Site) error {
	rename("job-relay")
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	results, err := os.MkdirTemp("", "convene-")
	if err != nil {
		return fmt.Errorf("cannot make a folder for results: %w", err)
	}
	defer os.RemoveAll(results)
	supervisor, err := NewSupervisor()
	if err != nil {
		return err
	}
	r := &relay{Site: site, supervisor: supervisor, replies: newOutbox[reply](replies), results: results, jobs: map[mark]*Job{}}
	incoming := inbox(requests)
	reason := r.serve(incoming, signals)
	r.replies.send(reply{Closing: reason})

	// The agent must go on hearing from this host, or it would give up on the outcomes.
	go func() {
		for request := range incoming {
			r.handle(request)
		}
	}()
	supervisor.close(reason)
	r.mu.Lock() // no further job is counted
	defer r.mu.Unlock()
	r.running.Wait()
	r.replies.close()
	select {
	case <-r.replies.sent:
	case <-time.After(site.Patience):
	}
	return nil
}

// serve returns why it has ended.
func (r *relay) serve(requests <-chan request, signals <-chan os.Signal) string {
	silence := time.NewTimer(r.Patience)
	defer silence.Stop()
	for {
		select {
		case request, ok := <-requests:
			if !ok {
				return "the connection to convene was lost"
			}
			r.handle(request)
			silence.Reset(r.Patience)
		case <-silence.C:
			return fmt.Sprintf("the host heard nothing from convene for %v", r.Patience)
		case <-signals:
			if os.Getenv("SLURM_JOB_ID") != "" {
				return "Slurm ended the step"
			}
			return "convene's process on the host was told to stop"
		}
	}
}

func (r *relay) handle(req request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch j := r.jobs[req.Job]; {
	case req.Beat != 0:
		r.replies.send(reply{Beat: req.Beat, Clock: Now()})
	case req.Lower != "":
		go os.Remove(r.flag(req.Lower))
	case req.Start != nil:
		r.start(req.Job, *req.Start)
	case req.Job == 0:
		for _, j := range r.jobs {
			j.Renew(req.Deadline)
		}
	case j == nil:
	case req.Stop != NotStopped:
		j.stop(req.Stop, req.Reason)
	case req.Written > 0 && j.link != nil:
		j.link.requests.send(request{Job: j.mark, Written: req.Written})
	}
}

func (r *relay) start(m mark, w work) {
	w.Dir = r.Dir
	if w.Stream {
		w.Result = filepath.Join(r.results, strconv.FormatUint(uint64(m), 10))
	}
	if w.Flag != "" {
		w.Flag = r.flag(w.Flag)
	}
	j := newJob(r.supervisor, w)
	j.output = func(output []byte) { r.replies.send(reply{Job: m, Output: output}) }
	r.jobs[m] = r.supervisor.hand(j, false)
	r.running.Add(1)
	go func() {
		o := j.Wait()
		r.replies.send(reply{Job: m, Outcome: &o})
		r.running.Done()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.jobs, m)
	}()
}

// flag returns this host's file for a path on the agent's machine.
func (r *relay) flag(path string) string {
	sum := sha256.Sum256([]byte(path))
	return filepath.Join(r.Flags, hex.EncodeToString(sum[:16]))
}
