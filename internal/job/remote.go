package job

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A Connection leads to a process that calls [Relay]. Close must make Read and Write return.
type Connection interface {
	io.ReadWriteCloser
	// Why is asked once Read has failed, and says what has become of the other side.
	Why() string
}

// A Remote is the agent's handle on the supervisor of another host, for as long as one
// connection lasts. Its jobs hold a lease. If the connection is lost, they get their
// outcome only when they must be dead. It is safe for concurrent use.
type Remote struct {
	conn Connection
	lost chan struct{}
	done chan struct{}

	mu sync.Mutex
	link
	logs     map[mark]*transcript
	last     mark
	lease    lease
	asked    uint64 // counts beats
	answered uint64
	news     sync.Cond // of an answer, or of the loss
	loss     *Loss
}

// A Loss says why a [Remote] takes no more jobs.
type Loss struct {
	Reason string
	// Short says that the host answers, but lacks something that jobs need.
	Short bool
}

func (l *Loss) Error() string { return l.Reason }

// Attach takes a connection over, and returns once the host has answered. Its jobs may go
// on for term without word from this process, and then have stopWithin to stop.
func Attach(conn Connection, term, stopWithin time.Duration) (*Remote, error) {
	r := &Remote{
		conn: conn, lost: make(chan struct{}), done: make(chan struct{}), logs: map[mark]*transcript{},
		link:  link{newOutbox[request](conn), map[mark]*Job{}, func() {}},
		lease: lease{term: term, stopWithin: stopWithin, heardAt: Now()},
	}
	r.news.L = &r.mu
	go r.watch()
	go r.renew()
	if err := r.Confirm(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Start is [Supervisor.Start]. The log is on this machine, the relay chooses the folder, and
// the lease gives the deadline.
func (r *Remote) Start(spec Spec) *Job { return r.start(work{Spec: spec}) }

func (r *Remote) start(w work) *Job {
	j := newJob(r, w)
	var log *sink
	if w.Log != "" {
		file, err := openLog(&w.Spec)
		if err != nil {
			j.finish(unstarted(Shortage, err.Error()))
			return j
		}
		log = &sink{to: file}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.loss != nil {
		go log.Close()
		j.finish(unstarted(HostLost, r.loss.Reason))
		return j
	}
	r.last += 2
	j.link, j.mark = &r.link, r.last
	r.jobs[j.mark] = j
	r.logs[j.mark] = newTranscript(log, func(n int) { r.requests.send(request{Job: j.mark, Written: n}) })
	w.Log, w.Stream, w.Deadline = "", log != nil, r.lease.deadline()
	r.requests.send(request{Job: j.mark, Start: &w})
	return j
}

func (r *Remote) lowerFlag(path string) { r.requests.send(request{Lower: path}) }

// Confirm returns nil once the host has answered a question asked now, or else its [*Loss].
func (r *Remote) Confirm() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for beat := r.ask(); r.loss == nil; r.news.Wait() {
		if r.answered >= beat {
			return nil
		}
	}
	return r.loss
}

func (r *Remote) ask() uint64 {
	r.asked++
	r.requests.send(request{Beat: r.asked})
	return r.asked
}

// Lost is closed when the host takes no more jobs.
func (r *Remote) Lost() <-chan struct{} { return r.lost }

// Close has the host stop its jobs, and returns when all have their outcomes.
func (r *Remote) Close() {
	r.mu.Lock()
	r.lose(Loss{Reason: "the agent is shutting down"})
	for m := range r.jobs {
		r.requests.send(request{Job: m, Stop: Requested, Reason: r.loss.Reason})
	}
	r.hangUpIfIdle()
	r.mu.Unlock()
	<-r.done
}

func (r *Remote) lose(loss Loss) {
	if r.loss == nil {
		r.loss = &loss
		close(r.lost)
		r.news.Broadcast()
	}
}

func (r *Remote) hangUpIfIdle() {
	if r.loss != nil && len(r.jobs) == 0 {
		r.requests.close()
	}
}

// renew keeps the lease going, and hangs up on a host that has let it lapse.
func (r *Remote) renew() {
	beats := time.NewTicker(r.lease.beat())
	defer beats.Stop()
	for lapsed := false; !lapsed; {
		select {
		case <-r.done:
			return
		case <-beats.C:
		}
		r.mu.Lock()
		if lapsed = r.lease.lapsed(Now()); lapsed {
			r.lose(Loss{Reason: fmt.Sprintf("no answer for %v", r.lease.term)})
		} else {
			r.ask()
		}
		r.mu.Unlock()
	}
	r.conn.Close()
}

// watch delivers the host's replies, and holds the jobs that are left when they end.
func (r *Remote) watch() {
	var finishing sync.WaitGroup
	receive(r.conn, func(said reply) {
		r.mu.Lock()
		defer r.mu.Unlock()
		switch j := r.jobs[said.Job]; {
		case said.Closing != "":
			r.lose(Loss{Reason: said.Closing})
		case said.Beat != 0:
			r.lease.hear(Now(), said.Clock)
			r.requests.send(request{Deadline: r.lease.deadline()})
			r.answered = said.Beat
			r.news.Broadcast()
		case j == nil:
		case said.Outcome == nil:
			r.logs[j.mark].add(said.Output)
		default:
			if o := said.Outcome; o.Stopped == Shortage { // the host's, which the others do not share
				r.lose(Loss{o.String(), true})
				o.Stopped, o.Reason = HostLost, o.String()
			}
			finishing.Go(r.conclude(j, *said.Outcome))
		}
		r.hangUpIfIdle()
	})
	why := r.conn.Why()
	r.conn.Close()
	r.requests.close()

	r.mu.Lock()
	r.lose(Loss{Reason: why})
	for wait := r.lease.freeAt() - Now(); wait > 0 && len(r.jobs) > 0; wait = r.lease.freeAt() - Now() {
		r.mu.Unlock()
		time.Sleep(time.Duration(wait))
		r.mu.Lock()
	}
	for _, j := range r.jobs {
		o := Outcome{Start: j.handed, End: time.Now(), Exit: -1, Stopped: HostLost, Reason: r.loss.Reason}
		r.logs[j.mark].add(o.notes())
		finishing.Go(r.conclude(j, o))
	}
	r.mu.Unlock()
	finishing.Wait()
	close(r.done)
}

// conclude forgets a job, and returns the rest of its ending, which waits for the disk.
func (r *Remote) conclude(j *Job, o Outcome) func() {
	log := r.logs[j.mark]
	delete(r.jobs, j.mark)
	delete(r.logs, j.mark)
	return func() {
		j.finish(o.completed(func(o *Outcome) {
			if err := log.close(); err != nil {
				o.Warnings = append(o.Warnings, incomplete(err))
			}
			if o.Stopped == HostLost && j.work.Log != "" {
				o.Tail, _ = Tail(j.work.Log) // the log has said if it is incomplete
			}
		}))
	}
}

// Loss says why the host takes no more jobs, once Lost is closed.
func (r *Remote) Loss() Loss {
	<-r.lost
	return *r.loss
}
