package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

type (
	point struct{ x, y float64 }
	line  struct {
		name   string
		points []point
	}
)

// The picture's size, and the edges of the plot within it.
const (
	width, height            = 640, 360
	left, right, top, bottom = 72, 620, 16, 312
	legendWidth              = 230
)

// looks tell lines apart by dash as well as by colour. The first is for a reference.
var looks = []struct{ colour, dash string }{{"#777", "2 4"}, {"#0072b2", "none"}, {"#d55e00", "8 4"}, {"#009e73", "10 3 2 3"}}

// axis maps whole decades to pixels.
type axis struct{ low, high, from, to float64 }

func (a *axis) include(v float64) {
	a.low, a.high = min(a.low, math.Floor(math.Log10(v))), max(a.high, math.Ceil(math.Log10(v)))
}

func (a *axis) at(v float64) float64 {
	return a.from + (math.Log10(v)-a.low)/(a.high-a.low)*(a.to-a.from)
}

// draw plots the lines on logarithmic axes.
func draw(lines []line) string {
	x, y := axis{math.Inf(1), 0, left, right}, axis{math.Inf(1), 0, bottom, top}
	for _, l := range lines {
		for _, p := range l.points {
			x.include(p.x)
			y.include(p.y)
		}
	}
	var b strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" height="%[2]d" role="img" font-family="sans-serif" font-size="13" fill="#222">`, width, height)
	add(`<title>Worst wait in rounds against the number of members</title>`)
	add(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	for decade := x.low; decade <= x.high; decade++ {
		v := math.Pow(10, decade)
		add(`<path d="M%.1f %dV%d" stroke="#ddd"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%.0f</text>`, x.at(v), top, bottom, bottom+18, v)
	}
	for decade := y.low; decade <= y.high; decade++ {
		v := math.Pow(10, decade)
		add(`<path d="M%d %.1fH%d" stroke="#ddd"/><text x="%d" y="%.1[2]f" dy="4" text-anchor="end">%.0[5]f</text>`, left, y.at(v), right, left-6, v)
	}
	add(`<text x="%d" y="%d" text-anchor="middle">members (n)</text>`, (left+right)/2, height-10)
	add(`<text transform="translate(16 %d) rotate(-90)" text-anchor="middle">worst wait (rounds)</text>`, (top+bottom)/2)
	legend := left
	for _, l := range lines {
		for _, p := range l.points {
			if x.at(p.x) < left+legendWidth && y.at(p.y) < float64(top+18*(len(lines)+1)) {
				legend = right - legendWidth // a line runs through the other corner
			}
		}
	}
	for i, l := range lines {
		look, row := looks[i%len(looks)], top+18*(i+1)
		path := fmt.Appendf(nil, "M%d %dh32M", legend+12, row)
		for _, p := range l.points {
			path = fmt.Appendf(path, " %.1f,%.1f", x.at(p.x), y.at(p.y))
			if i > 0 {
				add(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, x.at(p.x), y.at(p.y), look.colour)
			}
		}
		add(`<path d="%s" fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"/>`, path, look.colour, look.dash)
		add(`<text x="%d" y="%d">%s</text>`, legend+52, row+4, html.EscapeString(l.name))
	}
	add(`</svg>`)
	return b.String()
}
