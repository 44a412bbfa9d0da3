// Package logs shows the output of a member's or a committee's jobs, and follows it.
package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/text/phrase"
)

// interval is the least time between two looks at a plan that is followed.
const interval = 250 * time.Millisecond

// Options says how to show logs.
type Options struct {
	Follow   bool
	Terminal bool      // Out is one, so the jobs' output must be made plain text
	Out      io.Writer // for the logs and their headings
	Err      io.Writer // for warnings
}

// Show writes the logs of the member or committee that has a name. With Follow it returns when
// no more can come, or with the error of ctx.
func Show(ctx context.Context, client *control.Client, name string, o Options) error {
	v := &viewer{page: page{out: o.Out, terminal: o.Terminal}, logs: map[logName]*log{}}
	warned := map[string]bool{}
	for first := true; ; first = false {
		began := time.Now()
		jobs, err := client.Jobs(ctx, name)
		if err != nil {
			return err
		}
		pause := max(interval, time.Since(began)) // so that a large plan has time for its work
		last := !o.Follow || jobs.Over
		if !last {
			jobs.Stay(ctx)
		}
		for _, j := range jobs.List {
			v.update(ctx, jobs, j)
			if err := cmp.Or(v.err, ctx.Err()); err != nil {
				return err
			}
		}
		if last {
			v.finish(o.Follow)
		}
		// What is wrong in between mostly passes: a process is starting, or ending.
		for _, warning := range warnings(jobs) {
			if (first || last) && !warned[warning] {
				warned[warning] = true
				fmt.Fprintln(o.Err, "warning:", phrase.Printable(warning))
			}
		}
		if last {
			if v.current == nil {
				fmt.Fprintf(o.Err, "no job of %s is on record; 'convene why' says what it waits for\n", phrase.Printable(name))
			}
			return v.err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func warnings(jobs *control.Jobs) []string {
	if len(jobs.Lacking) == 0 {
		return jobs.Problems
	}
	lacking := fmt.Sprintf("jobs of %s may be missing, since no agent or journal tells of them; ask on their host", phrase.Names(jobs.Lacking))
	return append(slices.Clone(jobs.Problems), lacking)
}

// viewer remembers how much of each log it has shown.
type viewer struct {
	page
	logs  map[logName]*log
	order []*log
}

type logName struct {
	committee, member string
	attempt           int
}

// log is one file.
type log struct {
	job      *control.Job
	heading  string // the last one that was written for it
	offset   int64
	text     plainText
	complete bool // job has ended, and all of it that can be had is shown
	excused  bool // it was said why the log cannot be had
}

// update shows what is new of a job. The job was looked at before its log is read, so the log of
// one that has ended is whole.
func (v *viewer) update(ctx context.Context, jobs *control.Jobs, j *control.Job) {
	name := logName{j.Committee, j.Member, j.Number}
	l := v.logs[name]
	switch {
	case l == nil:
		l = &log{}
		v.logs[name], v.order = l, append(v.order, l)
	case l.job.Key != j.Key:
		l.heading, l.excused = "", false
	case l.complete:
		return
	}
	l.job, l.complete = j, j.Outcome != ""

	err := v.copy(ctx, jobs, l)
	switch {
	case ctx.Err() != nil:
	case err == nil:
		l.excused = false
		if l.heading != headingOf(j) {
			v.turnTo(l)
		}
	case j.Running && errors.Is(err, control.ErrNoLog): // it waits for an earlier role, or has nothing to run
	case l.complete || !l.excused:
		l.excused = true
		v.makeDo(ctx, jobs, l, err)
	}
	if l.complete {
		v.flush(l)
	}
}

// copy reads as far as the log reached at first, so that a job that prints without end keeps no
// other from being shown.
func (v *viewer) copy(ctx context.Context, jobs *control.Jobs, l *log) error {
	for goal := int64(-1); v.err == nil && ctx.Err() == nil; {
		piece, err := jobs.Read(ctx, l.job, l.offset)
		if err != nil {
			return err
		}
		if goal < 0 {
			goal = piece.Size
		}
		if piece.Start != l.offset {
			v.remark(l, jump(l.offset, piece.Start))
		}
		v.output(l, piece.Data)
		if l.offset = piece.End(); l.offset >= goal || len(piece.Data) == 0 {
			break
		}
	}
	return nil
}

// makeDo shows what the record has, in place of a log that cannot be read.
func (v *viewer) makeDo(ctx context.Context, jobs *control.Jobs, l *log, cause error) {
	tail, path := jobs.Recall(ctx, l.job)
	v.remark(l, excuse(l.job, cause, tail != "", path))
	if tail != "" {
		v.output(l, []byte(tail+"\n"))
	}
}

// finish leaves no followed job without a last word.
func (v *viewer) finish(followed bool) {
	for _, l := range v.order {
		v.flush(l)
		if followed && l.job.Running && l.heading != "" && !l.excused && v.err == nil {
			lost := *l.job
			lost.Running = false
			l.job = &lost
			v.remark(l, "nobody answers for this job any more; "+whereabouts(l.job, ""))
		}
	}
	if v.terminal {
		v.endLine()
	}
}
