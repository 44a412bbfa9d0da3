package plan

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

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
