package plan

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	moment, err := time.Parse("2006-01-02 15:04Z07", text)
	if err != nil {
		t.Fatal(err)
	}
	return moment.UTC()
}

// In 2026 Berlin skips 02:00-03:00 on Sunday 29 March, and repeats it on 25 October.
func TestWindowAcrossMidnightAndClockChanges(t *testing.T) {
	for _, c := range []struct{ name, window, now, opens, closes string }{
		{"by day", "from: 22:00, to: 06:00", "2026-01-10 12:00+01", "2026-01-10 22:00+01", "2026-01-11 06:00+01"},
		{"after midnight", "from: 22:00, to: 06:00", "2026-01-11 05:59+01", "2026-01-10 22:00+01", "2026-01-11 06:00+01"},
		{"as it closes", "from: 22:00, to: 06:00", "2026-01-11 06:00+01", "2026-01-11 22:00+01", "2026-01-12 06:00+01"},
		{"the short night", "from: 22:00, to: 06:00", "2026-03-29 03:30+02", "2026-03-28 22:00+01", "2026-03-29 06:00+02"},
		{"the long night", "from: 22:00, to: 06:00", "2026-10-25 02:30+01", "2026-10-24 22:00+02", "2026-10-25 06:00+01"},
		{"opening in the skipped hour", "from: 02:30, to: 05:00", "2026-03-29 01:00+01", "2026-03-29 03:00+02", "2026-03-29 05:00+02"},
		{"closing in the skipped hour", "from: 01:00, to: 02:30", "2026-03-29 01:00+01", "2026-03-29 01:00+01", "2026-03-29 03:00+02"},
		{"wholly skipped", "from: 02:10, to: 02:50", "2026-03-29 01:00+01", "2026-03-30 02:10+02", "2026-03-30 02:50+02"},
		{"opening in the repeated hour", "from: 02:30, to: 05:00", "2026-10-25 02:10+01", "2026-10-25 02:30+02", "2026-10-25 05:00+01"},
		{"not opening twice", "from: 02:10, to: 02:50", "2026-10-25 02:20+01", "2026-10-26 02:10+01", "2026-10-26 02:50+01"},
		{"Friday night is Friday's", "from: 22:00, to: 06:00, days: fri", "2026-01-10 03:00+01", "2026-01-09 22:00+01", "2026-01-10 06:00+01"},
		{"Friday morning is not", "from: 22:00, to: 06:00, days: [Friday]", "2026-01-09 03:00+01", "2026-01-09 22:00+01", "2026-01-10 06:00+01"},
		{"whole days", "from: 00:00, to: 24:00, days: sat-sun", "2026-01-07 12:00+01", "2026-01-10 00:00+01", "2026-01-11 00:00+01"},
	} {
		s := mustParse(t, work+pair+"window: {zone: Europe/Berlin, "+c.window+"}").Schedule
		now := at(t, c.now)
		opens, closes := s.Window.Next(now)
		same(t, c.name, opens.UTC().String()+closes.UTC().String(), at(t, c.opens).String()+at(t, c.closes).String())
		same(t, c.name+": open", s.Open(now), !now.Before(at(t, c.opens)))
	}
}

func TestPeriods(t *testing.T) {
	const night = "\nwindow: {from: 22:00, to: 06:00, zone: Europe/Berlin}"
	for _, c := range []struct{ keys, now, start, end string }{
		{"every: 1w", "2026-01-11 23:59Z", "2026-01-05 00:00Z", "2026-01-12 00:00Z"},
		{"every: 6h" + night, "2026-01-11 06:00Z", "2026-01-11 06:00Z", "2026-01-11 12:00Z"},
		{"every: 1d" + night, "2026-03-29 05:00+02", "2026-03-28 22:00+01", "2026-03-29 22:00+02"},
		{"every: 1w" + night, "2026-10-26 03:00+01", "2026-10-19 22:00+02", "2026-10-26 22:00+01"},
	} {
		s := mustParse(t, work+pair+c.keys).Schedule
		start, end := s.Bounds(at(t, c.now))
		same(t, c.keys, start.UTC().String()+end.UTC().String(), at(t, c.start).String()+at(t, c.end).String())
		same(t, c.keys, s.Period(at(t, c.now)), at(t, c.start).UnixMilli())
	}
	same(t, "once", Schedule{}.Period(at(t, "2026-01-01 00:00Z")), 0)
	same(t, "without a window", Schedule{}.Open(at(t, "2026-01-01 00:00Z")), true)
}

// The reference lets the clock run through a change, and goes
// by the latest time that it has shown.
func TestScheduleAgreesWithWatchingTheClock(t *testing.T) {
	// Changes of an hour, of half an hour, at midnight, and of a whole day (Apia, 2011).
	names := []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "America/Havana", "Pacific/Apia"}
	var zones []*time.Location
	for _, name := range names {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		zones = append(zones, zone)
	}
	const step = 30 * time.Minute
	rapid.Check(t, func(t *rapid.T) {
		w := &Window{Zone: zones[rapid.IntRange(0, len(zones)-1).Draw(t, "zone")]}
		w.From = step * time.Duration(rapid.IntRange(0, 47).Draw(t, "from"))
		length := step * time.Duration(rapid.IntRange(1, 47).Draw(t, "length"))
		w.To = (w.From + length) % day
		for _, d := range rapid.SliceOfN(rapid.IntRange(0, 6), 1, 14).Draw(t, "days") {
			w.Days[d] = true
		}
		s := Schedule{Every: day * time.Duration(rapid.IntRange(1, 7).Draw(t, "every")), Window: w}
		year := rapid.SampledFrom([]int{2011, 2026, 2040}).Draw(t, "year")
		_, change := time.Date(year, time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, w.Zone).ZoneBounds()
		if change.IsZero() {
			t.Skip("the zone no longer changes")
		}
		var latest time.Time
		for now := change.Add(-2 * day); now.Before(change.Add(2 * day)); now = now.Add(step) {
			local := now.In(w.Zone)
			if face := time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC); face.After(latest) {
				latest = face
			}
			shifted := latest.Add(-w.From)
			open := w.Days[shifted.Weekday()] && shifted.Sub(shifted.Truncate(day)) < length
			if s.Open(now) != open || !s.Open(s.NextOpen(now)) {
				t.Fatalf("%v at %v: open is %v, next at %v", w, local, s.Open(now), s.NextOpen(now))
			}
			start, end := s.Bounds(now)
			if start.After(now) || !end.After(now) || s.Period(start) != s.Period(end.Add(-1)) || s.Period(end) != end.UnixMilli() {
				t.Fatalf("%v at %v: the period is %v to %v", w, local, start, end)
			}
			if opens, _ := w.Next(now); open && s.Period(opens) != s.Period(now) {
				t.Fatalf("%v at %v: a period began while the window was open", w, local)
			}
		}
	})
}

func TestDurationsReadBackAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(rapid.Int64Range(0, maxDuration.Milliseconds()).Draw(t, "ms")) * time.Millisecond
		if got, ok := parseDuration(formatDuration(d)); !ok || got != d {
			t.Fatalf("%v is written %s and read as %v", d, formatDuration(d), got)
		}
	})
}
