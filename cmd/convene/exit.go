package main

import "fmt"

// The exit statuses besides 0.
const (
	statusFailed      = 1 // the work or a promised property failed, or a committee was skipped
	statusUsage       = 2 // bad usage or input, which is what a plain error means
	statusUnknown     = 3 // no verdict within the budget
	statusBroken      = 4 // an agent could not go on, and should be started again
	statusInterrupted = 130
)

// exitError ends the program with a status. Without a cause it prints nothing,
// for a command whose result has already said why.
type exitError struct {
	status int
	cause  error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprint("exit status ", e.status)
	}
	return e.cause.Error()
}

func (e *exitError) Unwrap() error { return e.cause }
