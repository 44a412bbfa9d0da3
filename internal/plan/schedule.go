package plan

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for hosts that have no zone files
)

const day = 24 * time.Hour

// monday is the origin of all periods, so that weeks begin on Mondays.
var monday = time.Date(1970, time.January, 5, 0, 0, 0, 0, time.UTC)

// Schedule says when work is due and when it may start. The zero value is
// "once, at any time". Its methods depend on nothing but their argument, so hosts
// agree without talking.
type Schedule struct {
	Every  time.Duration // the length of a period; 0 for a plan that runs once
	Window *Window       // nil if work may start at any time
}

// Window is a daily span of wall-clock time.
//
// It opens the first time that the zone's clock shows From or later, and closes
// the first time after that it shows To or later. So it opens at most once a day,
// even if the clocks go back.
type Window struct {
	From, To time.Duration // wall-clock time since midnight; To <= From means the next day
	Zone     *time.Location
	Days     [7]bool // by time.Weekday: the days on which it opens
}

// Open reports whether a job may start at t.
func (s Schedule) Open(t time.Time) bool { return s.NextOpen(t).Equal(t) }

// NextOpen returns the first moment from t on at which a job may start.
func (s Schedule) NextOpen(t time.Time) time.Time {
	if s.Window != nil {
		if opens, _ := s.Window.Next(t); opens.After(t) {
			return opens
		}
	}
	return t
}

// Period identifies the period that holds t, by its start in Unix milliseconds.
// Every committee is due once per period: it is done if it has succeeded in one
// that is not less than the current one. A plan that runs once has only period 0.
func (s Schedule) Period(t time.Time) int64 {
	if s.Every == 0 {
		return 0
	}
	start, _ := s.Bounds(t)
	return start.UnixMilli()
}

// Bounds returns the start of the period that holds t and the start of the next,
// or zero times for a plan that runs once.
//
// Periods are counted from a Monday at 00:00 UTC. With a window, periods of whole
// days follow its calendar instead and begin at its From, so that none begins in
// the middle of a night's work.
func (s Schedule) Bounds(t time.Time) (start, end time.Time) {
	if s.Every == 0 {
		return start, end
	}
	w := s.Window
	if w == nil || s.Every%day != 0 {
		start = floor(t, monday, s.Every)
		return start, start.Add(s.Every)
	}
	face := floor(w.face(t), monday.Add(w.From), s.Every)
	if next := face.Add(s.Every); !w.instant(next).After(t) {
		face = next // the next period began before the clocks went back
	}
	return w.instant(face), w.instant(face.Add(s.Every))
}

// floor rounds t down to origin plus a multiple of step.
func floor(t, origin time.Time, step time.Duration) time.Time {
	since := t.Sub(origin)
	return origin.Add(since - (since%step+step)%step)
}

// Next returns the span in which the window is open at t, or else the next one.
// Some day must be set in Days.
func (w *Window) Next(t time.Time) (opens, closes time.Time) {
	for date := w.face(t).Truncate(day).Add(-day); ; date = date.Add(day) {
		if !w.Days[date.Weekday()] {
			continue
		}
		to := w.To
		if to <= w.From {
			to += day
		}
		opens, closes = w.instant(date.Add(w.From)), w.instant(date.Add(to))
		if closes.After(t) && closes.After(opens) {
			return opens, closes
		}
	}
}

// face returns what the zone's clocks show at t, as a time in UTC, where days
// are all equally long.
func (w *Window) face(t time.Time) time.Time {
	_, offset := t.In(w.Zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instant returns the first moment at which the zone's clocks show face or later.
// time.Date will not do: it may pick either side of a clock change.
func (w *Window) instant(face time.Time) time.Time {
	t := face.Add(-day).In(w.Zone) // no zone is a whole day ahead
	for {
		behind := face.Sub(w.face(t))
		if behind <= 0 {
			return t
		}
		_, change := t.ZoneBounds()
		if reached := t.Add(behind); !change.After(t) || reached.Before(change) {
			t = reached
		} else {
			t = change
		}
	}
}

// String returns the window as in "22:00-06:00 Europe/Berlin on Fri, Sat".
func (w *Window) String() string {
	clock := func(d time.Duration) string {
		text := fmt.Sprintf("%02d:%02d:%02d", int(d.Hours()), int(d.Minutes())%60, int(d.Seconds())%60)
		return strings.TrimSuffix(text, ":00")
	}
	text := fmt.Sprintf("%s-%s %s", clock(w.From), clock(w.To), w.Zone)
	var days []string
	for i := range time.Weekday(7) {
		if d := (time.Monday + i) % 7; w.Days[d] {
			days = append(days, d.String()[:3])
		}
	}
	if len(days) < 7 {
		text += " on " + strings.Join(days, ", ")
	}
	return text
}

func readWindow(v value) *Window {
	const example = `write window: {from: "22:00", to: "06:00", zone: Europe/Berlin}`
	get := v.fields(windowKeys, example)
	if !v.given() {
		return nil
	}
	for _, key := range []string{"from", "to", "zone"} {
		if !get(key).given() {
			v.fail(example, "%q is missing", key)
		}
	}
	w := &Window{From: readClock(get("from")), To: readClock(get("to")), Zone: readZone(get("zone")), Days: readDays(get("days"))}
	if w.From == day {
		get("from").fail("write 00:00", "a window cannot open at 24:00")
	}
	if w.From == w.To {
		get("to").fail("for whole days, write from 00:00 to 24:00", "the window closes when it opens")
	}
	return w
}

var clockFace = regexp.MustCompile(`^(\d\d?):([0-5]\d)(?::([0-5]\d))?$`)

func readClock(v value) (face time.Duration) {
	const remedy = "write a time from 00:00 to 24:00, such as 22:30"
	text := v.scalar(remedy)
	parts := clockFace.FindStringSubmatch(text)
	if parts != nil {
		for _, part := range parts[1:] {
			n, _ := strconv.Atoi(part) // the seconds may be left out
			face = face*60 + time.Duration(n)*time.Second
		}
	}
	if parts == nil || face > day {
		v.fail(remedy, "%q is not a time of day", clip(text))
	}
	return face
}

func readZone(v value) *time.Location {
	const remedy = "write a name from the IANA time zone database, such as Europe/Berlin, America/New_York or UTC"
	name := v.word()
	zone, err := time.LoadLocation(name)
	if name == "Local" || name == "localtime" {
		v.fail(remedy, "%q may differ from host to host", name)
	} else if err != nil {
		v.fail(remedy, "unknown time zone %q", clip(name))
	}
	return zone
}

// readDays reads names of days and spans such as "mon-fri" or "sat-sun".
func readDays(v value) (days [7]bool) {
	const remedy = "write days such as [sat, sun] or mon-fri"
	if !v.given() {
		return [7]bool{true, true, true, true, true, true, true}
	}
	for _, item := range v.items() {
		for span := range strings.SplitSeq(item.scalar(remedy), ",") {
			from, to, isSpan := strings.Cut(span, "-")
			if !isSpan {
				to = from
			}
			first, last := weekday(from), weekday(to)
			if first < 0 || last < 0 {
				item.fail(remedy, "%q is not a day", clip(span))
				return days
			}
			for d := first; d != last; d = (d + 1) % 7 {
				days[d] = true
			}
			days[last] = true
		}
	}
	if days == [7]bool{} {
		v.fail(remedy, "the window would never open")
	}
	return days
}

// weekday reads three or more letters of a day's name, or returns -1.
func weekday(text string) time.Weekday {
	text = strings.ToLower(strings.TrimSpace(text))
	for d := range time.Weekday(7) {
		if len(text) >= 3 && strings.HasPrefix(strings.ToLower(d.String()), text) {
			return d
		}
	}
	return -1
}
