package logs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/joblog"
	"github.com/convene-go/convene/internal/text/phrase"
)

func headingOf(j *control.Job) string {
	who, attempt, outcome := j.Member, fmt.Sprint("attempt ", j.Number), string(j.Outcome)
	if j.Role != "" {
		who += " as " + j.Role
	}
	if j.Repeated {
		attempt += " (repeated)"
	}
	switch {
	case j.Running:
		outcome = "running"
	case outcome == "":
		outcome = "outcome unknown"
	case strings.HasPrefix(j.Cause, outcome):
		outcome = j.Cause
	case j.Cause != "":
		outcome += ", " + j.Cause
	}
	return phrase.Printable(fmt.Sprintf("==> %s on %s, %s: %s <==", j.Committee, who, attempt, outcome))
}

// jump explains why a log goes on at another offset than was asked for.
func jump(from, to int64) string {
	switch {
	case to < from:
		return "this log was emptied or replaced, and is shown from its start"
	case from > 0:
		return fmt.Sprintf("%d bytes were dropped here before they could be shown (max_log)", to-from)
	}
	return strings.TrimSpace(strings.TrimPrefix(joblog.Mark(to), remarkPrefix))
}

// excuse says why a log is not shown, and where it is.
func excuse(j *control.Job, cause error, hasTail bool, path string) string {
	text := cause.Error()
	if hasTail {
		text += ", so this is only the end of the output"
	}
	if errors.Is(cause, control.ErrNoLog) {
		return text
	}
	return text + "; " + whereabouts(j, path)
}

func whereabouts(j *control.Job, path string) string {
	path = cmp.Or(path, control.LogFile(control.LogDir(""), j.Member, j.Committee, j.Number)+" in the state folder")
	return fmt.Sprintf("the whole log is %s on the host of %s", path, j.Member)
}
