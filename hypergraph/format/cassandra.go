package format

import (
	"net"
	"regexp"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

const tokenRangeMark = "TokenRange(start_token:"

// rangeFields is what follows the mark. An IPv6 address with a port has brackets of its own.
var rangeFields = regexp.MustCompile(`^\s*([^\s,]+),\s*end_token:\s*([^\s,]+),\s*endpoints:\s*\[((?:[^][]|\[[^][]*\])*)\]`)

type tokenRange struct {
	at         int
	start, end string
	endpoints  []string
}

func (r *reader) readRing() error {
	var ranges []tokenRange
	for at, line := range r.lines() {
		if line == "TokenRange:" && ranges != nil {
			return r.errorAt(at, "a second ring begins, whose ranges could not be told from those of the first; "+
				"keep one ring, and list the keyspaces that share it under a plan's matrix, or give each a plan of its own")
		} else if !strings.Contains(line, tokenRangeMark) {
			r.skip(at, line)
		}
		// A line may hold many ranges, and a range may be wrapped over several lines.
		for range strings.Count(line, tokenRangeMark) {
			at += strings.Index(r.text[at:], tokenRangeMark) + len(tokenRangeMark)
			text, _, _ := strings.Cut(r.text[at:], tokenRangeMark)
			m := rangeFields.FindStringSubmatch(text)
			if m == nil {
				return r.errorAt(at, "the token range is cut short: it needs start_token, end_token and endpoints:[…]; save the whole output again")
			}
			t := tokenRange{at, m[1], m[2], splitSet(m[3])}
			for i, endpoint := range t.endpoints {
				t.endpoints[i] = endpoint[strings.LastIndexByte(endpoint, '/')+1:] // Java writes "name/10.0.0.1"
			}
			ranges = append(ranges, t)
		}
	}
	dropPorts(ranges)
	for _, t := range ranges {
		if err := r.addTokenRange(t); err != nil {
			return err
		}
	}
	r.warnOfGap(ranges)
	return nil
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
// wherever one ends. ScyllaDB's tablets do not wrap around, but go from the least token to the greatest.
func (r *reader) warnOfGap(ranges []tokenRange) {
	starts := make(map[string]bool, len(ranges))
	for _, t := range ranges {
		starts[t.start] = true
	}
	starts["9223372036854775807"] = starts["9223372036854775807"] || starts["-9223372036854775808"]
	for _, t := range ranges {
		if !starts[t.end] {
			r.warnings.add(t.at, "the ring is incomplete: no range starts at %.48q", t.end)
		}
	}
}

// readRangeRecord reads the JSON form, which Scylla's REST interface gives.
func (r *reader) readRangeRecord(v *record) error {
	return r.addTokenRange(tokenRange{v.at, v.id("start_token", v.StartToken), v.id("end_token", v.EndToken), v.ids("endpoints", v.Endpoints)})
}

func (r *reader) addTokenRange(t tokenRange) error {
	name := t.start + ":" + t.end
	if len(t.endpoints) == 0 {
		r.warnings.add(t.at, "the range %.96q has no endpoints, and is left out", name)
		return nil
	}
	return r.add(t.at, hypergraph.Committee{Name: name, Members: t.endpoints, Attrs: r.attrs("start_token", t.start, "end_token", t.end)})
}
