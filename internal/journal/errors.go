package journal

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// What can be wrong with a journal. Test for these with [errors.Is].
var (
	ErrLocked  = errors.New("is in use by another process")
	ErrDamaged = errors.New("is damaged")
	// ErrNotKept marks a failure to create or write a journal, and an open journal
	// that something else has deleted, replaced or changed.
	ErrNotKept = errors.New("the journal is not being kept")
)

// notKept makes an error match ErrNotKept without changing its text.
type notKept struct{ error }

func (e notKept) Unwrap() []error { return []error{e.error, ErrNotKept} }

func damage(what string) error { return fmt.Errorf("%w (%s)", ErrDamaged, what) }

// explain adds the file and the remedy to an error, if there is one.
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	switch host := holder(path); {
	case errors.Is(err, ErrLocked):
		return fmt.Errorf("the journal %s %w: this plan is running already; see 'convene status'", path, ErrLocked)
	case errors.Is(err, ErrDamaged) && host != "": // this host may have cached pages of different commits
		return fmt.Errorf("the journal %s %w, on host %q, and cannot be read from here; ask there, or if that process has ended, delete %s",
			path, ErrLocked, host, path+holderSuffix)
	case errors.Is(err, ErrDamaged):
		return fmt.Errorf("the journal %s %w and has been left as it is; restore it from a backup, or move it away to go on without it", path, err)
	}
	return fmt.Errorf("cannot read the journal %s: %w", path, err)
}

// guarded turns the panics and memory faults that a bad page causes into ErrDamaged.
func guarded(do func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damage(fmt.Sprint(cause))
		}
	}()
	return do()
}
