package format

import (
	"net"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

const tokenRangeMark = "TokenRange(start_token:"

type tokenRange struct {
	at         int
	start, end string
	endpoints  []string
}

func isRangeLine(line string) bool { return strings.Contains(line, tokenRangeMark) }

func (r *reader) readRing() error {
	r.Format = Describering
	var ranges []tokenRange
	for at, line := range r.lines() {
		if !isRangeLine(line) {
			r.skip(at, line)
		}
		// A line may hold many ranges, and a range may be wrapped over several lines.
		for range strings.Count(line, tokenRangeMark) {
			at += strings.Index(r.text[at:], tokenRangeMark) + len(tokenRangeMark)
			text, _, _ := strings.Cut(r.text[at:], tokenRangeMark)
			t, ok := parseTokenRange(text)
			if !ok {
				return r.errorAt(at, "the token range is cut short: it needs start_token, end_token and endpoints:[…]; save the whole output again")
			}
			t.at = at
			ranges = append(ranges, t)
		}
	}
	dropPorts(ranges)
	for _, t := range ranges {
		if err := r.addTokenRange(t); err != nil {
			return err
		}
	}
	if r.committees == 0 {
		return r.nothingOf(Describering)
	}
	r.warnOfGap(ranges)
	return nil
}

// parseTokenRange reads what follows the mark.
func parseTokenRange(text string) (t tokenRange, ok bool) {
	start, text, _ := strings.Cut(text, "end_token:")
	end, text, ok := strings.Cut(text, "endpoints:")
	text = skipSpace(text)
	if !ok || strings.HasSuffix(end, "rpc_") || !strings.HasPrefix(text, "[") {
		return t, false
	}
	length, _ := nestedLength(text) // an IPv6 address with a port has brackets of its own
	if list := text[:length]; strings.Count(list, "[") != strings.Count(list, "]") {
		return t, false
	}
	t.start, t.end = strings.Trim(start, ", \t\n"), strings.Trim(end, ", \t\n")
	for _, endpoint := range splitList(text[1 : length-1]) {
		// Java writes an address as "name/10.0.0.1", with or without the name.
		t.endpoints = append(t.endpoints, endpoint[strings.LastIndexByte(endpoint, '/')+1:])
	}
	return t, t.start != "" && t.end != ""
}

// dropPorts leaves bare addresses, so that --print-port makes no difference,
// unless some nodes differ only in their ports.
func dropPorts(ranges []tokenRange) {
	hostOf, portOf := map[string]string{}, map[string]string{}
	for _, t := range ranges {
		for _, endpoint := range t.endpoints {
			if _, known := hostOf[endpoint]; known {
				continue
			}
			host, port, err := net.SplitHostPort(endpoint)
			if err != nil {
				hostOf[endpoint] = strings.Trim(endpoint, "[]")
				continue
			}
			if other, known := portOf[host]; known && other != port {
				return
			}
			hostOf[endpoint], portOf[host] = host, port
		}
	}
	for _, t := range ranges {
		for i, endpoint := range t.endpoints {
			t.endpoints[i] = hostOf[endpoint]
		}
	}
}

// warnOfGap notices a listing that lost lines: in a whole ring, a range begins
// wherever one ends.
func (r *reader) warnOfGap(ranges []tokenRange) {
	starts := make(map[string]bool, len(ranges))
	for _, t := range ranges {
		starts[t.start] = true
	}
	for _, t := range ranges {
		if !starts[t.end] {
			r.warnings.add(t.at, "the ring is incomplete: no range starts at %.48q", t.end)
		}
	}
}

// readRangeRecord reads the JSON form, which Scylla's REST interface gives.
func (r *reader) readRangeRecord(v value) error {
	tokens, endpoints, err := r.record(v, "endpoints", "start_token", "end_token")
	if err != nil {
		return err
	}
	return r.addTokenRange(tokenRange{v.at, tokens[0], tokens[1], endpoints})
}

func (r *reader) addTokenRange(t tokenRange) error {
	name := t.start + ":" + t.end
	if len(t.endpoints) == 0 {
		r.warnings.add(t.at, "the range %.96q has no endpoints, and is left out", name)
		return nil
	}
	return r.add(t.at, hypergraph.Committee{Name: name, Members: t.endpoints, Attrs: r.attrs("start_token", t.start, "end_token", t.end)})
}
