package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDistributionsDrawWhatTheySay(t *testing.T) {
	for text, want := range map[string][3]float64{ // mean, median, 99th percentile
		"2m":                {120_000, 120_000, 120_000},
		"uniform:1000:3000": {2000, 2000, 2980},
		"exp:1m30s":         {90_000, 62_383, 414_465},
		"lognormal:10s:50s": {12_704, 10_000, 50_000},
	} {
		var d Distribution
		if err := d.UnmarshalText([]byte(text)); err != nil || d.String() != text {
			t.Fatalf("%s reads as %v, with error %v", text, d, err)
		}
		var h histogram
		sum, r := 0.0, rand.New(rand.NewPCG(1, 2))
		for range 50_000 {
			draw := d.Draw(r)
			h.add(draw)
			sum += float64(draw)
		}
		for i, got := range []float64{sum / float64(h.total), float64(h.quantile(0.5)), float64(h.quantile(0.99)), float64(d.Mean())} {
			if math.Abs(got/want[i%3]-1) > 0.03 {
				t.Errorf("%s: figure %d is %.0f, want %.0f", text, i, got, want[i%3])
			}
		}
	}
}

func TestBadTimesNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"": "is no time", "-1": "is no time", "1.5": "whole rounds", "5 minutes": "is no time", "100000h": "ten years",
		"99999999999999999999": "is no time", "10us": "whole number of rounds", "uniform:9:1": "must not be less",
		"uniform:1": "uniform:LEAST:MOST", "exp": "exp:MEAN", "normal:1:2": "lognormal:MEDIAN:P99", "lognormal:0:5": "median",
	} {
		if err := new(Distribution).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	for _, text := range []string{"", "5:", "5:25", "5:0%", "5:101%", "5:NaN%", "x:5%"} {
		if fault, err := ParseFault(text); err == nil {
			t.Errorf("%q reads as %+v", text, fault)
		}
	}
}

func TestTimesReadBackAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Rounds(rapid.Int64Range(0, int64(MaxTime)).Draw(t, "rounds"))
		if got, err := ParseRounds(want.Text()); got != want || err != nil {
			t.Fatalf("%s reads as %d, with error %v", want.Text(), got, err)
		}
	})
}

func TestQuantilesAreExactOrWithinATwentiethOfAPercent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.Int64Range(0, 1<<24), 1, 50).Draw(t, "times")
		var h histogram
		for _, each := range times {
			h.add(Rounds(each))
		}
		slices.Sort(times)
		want, got := times[(len(times)-1)/2], int64(h.quantile(0.5))
		if got > want || want < 4096 && got != want || want-got > want/2000 {
			t.Fatalf("the median is %d, want %d", got, want)
		}
	})
}
