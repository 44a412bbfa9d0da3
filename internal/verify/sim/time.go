package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Rounds is simulated time. A round counts as one millisecond, which is about what
// a member in a data centre needs to hear from its neighbours and answer.
type Rounds int64

// Round is how long a round counts as.
const Round = time.Millisecond

// MaxTime bounds every time that is given or drawn, so that sums cannot overflow.
const MaxTime = Rounds(10 * 365 * 24 * time.Hour / Round)

// ParseRounds reads a number of rounds, such as "500", or a duration, such as "1m30s".
func ParseRounds(text string) (Rounds, error) {
	text = strings.TrimSpace(text)
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		var d time.Duration
		d, err = time.ParseDuration(text)
		if err == nil && d%Round != 0 {
			return 0, fmt.Errorf("%.40q is not a whole number of rounds, which count as %v each", text, Round)
		}
		n = int64(d / Round)
	}
	if err != nil || n < 0 || Rounds(n) > MaxTime {
		return 0, fmt.Errorf("%.40q is no time: write whole rounds, such as 500, or a duration of up to ten years, such as 1.5s or 2h30m", text)
	}
	return Rounds(n), nil
}

// Text returns r as [ParseRounds] reads it: a duration from ten seconds on.
func (r Rounds) Text() string {
	if r < 10_000 {
		return strconv.FormatInt(int64(r), 10)
	}
	return r.Clock()
}

// Clock returns r as a duration, such as "1h2m3.5s". Unlike time.Duration, it has
// no limit and leaves out the units that are zero.
func (r Rounds) Clock() string {
	const second, minute, hour = Rounds(time.Second / Round), Rounds(time.Minute / Round), Rounds(time.Hour / Round)
	text := ""
	if r >= hour {
		text = fmt.Sprint(int64(r/hour), "h")
	}
	if m := r % hour / minute; m > 0 {
		text += fmt.Sprint(int64(m), "m")
	}
	if rest := r % minute; rest > 0 || r == 0 {
		text += strconv.FormatFloat(float64(rest)/float64(second), 'f', -1, 64) + "s"
	}
	return text
}

// Distribution says how long something takes. The zero value always takes no time.
// As text it is one of these, where each time is as [ParseRounds] reads it:
//
//	TIME                    always that long
//	uniform:LEAST:MOST
//	exp:MEAN                exponential
//	lognormal:MEDIAN:P99    with a long tail, as most real jobs have
type Distribution struct {
	shape string // empty for a fixed time
	a, b  Rounds
}

// Fixed always takes the given time.
func Fixed(r Rounds) Distribution { return Distribution{a: r} }

// Uniform takes any time from least to most, both included.
func Uniform(least, most Rounds) Distribution { return Distribution{"uniform", least, most} }

var shapeArguments = map[string]int{"uniform": 2, "exp": 1, "lognormal": 2}

// UnmarshalText sets the distribution from its text.
func (d *Distribution) UnmarshalText(text []byte) error {
	shape, fields := "", strings.Split(string(text), ":")
	if want, named := shapeArguments[fields[0]]; named || len(fields) > 1 {
		shape, fields = fields[0], fields[1:]
		if !named || len(fields) != want {
			return fmt.Errorf("write a time, uniform:LEAST:MOST, exp:MEAN or lognormal:MEDIAN:P99, not %.60q", text)
		}
	}
	var times [2]Rounds
	for i, field := range fields {
		var err error
		times[i], err = ParseRounds(field)
		if err != nil {
			return err
		}
	}
	switch {
	case len(fields) == 2 && times[1] < times[0]:
		return fmt.Errorf("in %q the second time must not be less than the first", text)
	case shape == "lognormal" && times[0] == 0:
		return fmt.Errorf("in %q the median must be more than zero", text)
	}
	*d = Distribution{shape, times[0], times[1]}
	return nil
}

// MarshalText returns the distribution's text.
func (d Distribution) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Distribution) String() string {
	switch shapeArguments[d.shape] {
	case 1:
		return d.shape + ":" + d.a.Text()
	case 2:
		return d.shape + ":" + d.a.Text() + ":" + d.b.Text()
	}
	return d.a.Text()
}

// Draw returns one time.
func (d Distribution) Draw(r *rand.Rand) Rounds {
	switch d.shape {
	case "":
		return d.a
	case "uniform":
		return d.a + Rounds(r.Int64N(int64(d.b-d.a)+1))
	case "exp":
		return nearest(float64(d.a) * r.ExpFloat64())
	}
	return nearest(float64(d.a) * math.Exp(d.sigma()*r.NormFloat64()))
}

// Mean returns the average of many draws.
func (d Distribution) Mean() Rounds {
	switch d.shape {
	case "uniform":
		return (d.a + d.b) / 2
	case "lognormal":
		return nearest(float64(d.a) * math.Exp(d.sigma()*d.sigma()/2))
	}
	return d.a
}

// sigma is the standard deviation of a lognormal time's logarithm.
func (d Distribution) sigma() float64 {
	const normalP99 = 2.3263478740408408
	return math.Log(float64(d.b)/float64(d.a)) / normalP99
}

func nearest(rounds float64) Rounds { return Rounds(min(math.Round(rounds), float64(MaxTime))) }
