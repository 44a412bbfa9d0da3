package format

import (
	"strconv"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/chatter"
)

// An hMETIS file is a header "NETS VERTICES [FORMAT]", a line of vertex numbers
// for each net, and then, if FORMAT is 10 or 11, a weight for each vertex. If it
// is 1 or 11, each net begins with its own weight.

// netlist is what a pass over an hMETIS file has seen.
type netlist struct {
	at                        int // of the header
	nets, vertices            int
	netWeights, vertexWeights bool
	width                     int // numbers in the header

	rows, highest int  // lines after the header, and the highest vertex in them
	ragged        bool // some line is not as wide as the header
	complete      bool // every line could be read, though their number may be wrong
}

// numbers appends the whole numbers that make up a line, if nothing else does.
func numbers(ns []int, line string) ([]int, bool) {
	if i := strings.IndexAny(line, "%#"); i >= 0 {
		line = line[:i]
	}
	for field := range strings.FieldsSeq(line) {
		n, err := strconv.ParseUint(field, 10, strconv.IntSize-2)
		if err != nil && !isDigits(field) { // one that is too large stays at the largest
			return nil, false
		}
		ns = append(ns, int(n))
	}
	return ns, len(ns) > 0
}

// scanHMETIS checks the file, and hands each net to visit. Nothing is allocated
// on the header's word.
func (r *reader) scanHMETIS(visit func(at, weight int, vertices []int) error) (netlist, error) {
	var h netlist
	var ns []int
	weights, last := 0, 0
	for at, line := range r.lines() {
		var ok bool
		ns, ok = numbers(ns[:0], line)
		switch {
		case !ok && h.width == 0 && at < 1000 && (chatter.IsSentence(line) || chatter.IsLabel(line)):
			continue // a title
		case !ok:
			return h, r.explain(at, r.errorAt(at, "an hMETIS line holds whole numbers, not %.60q", line))
		case h.width == 0:
			if err := r.hmetisHeader(&h, at, ns); err != nil {
				return h, err
			}
			if h.vertexWeights {
				weights = h.vertices
			}
			continue
		}
		h.rows, h.ragged, last = h.rows+1, h.ragged || len(ns) != h.width, at
		if h.rows > h.nets && h.vertexWeights {
			if len(ns) > 1 {
				return h, r.errorAt(at, "expected one vertex weight, as the header announces %d nets", h.nets)
			}
			continue
		}
		weight, vertices := 0, ns
		if h.netWeights {
			weight, vertices = ns[0], ns[1:]
			if len(vertices) == 0 {
				return h, r.errorAt(at, "the net has a weight but no vertices")
			}
		}
		for _, v := range vertices {
			if v < 1 || v > h.vertices {
				return h, r.errorAt(at, "there is no vertex %d: the header numbers them from 1 to %d", v, h.vertices)
			}
			h.highest = max(h.highest, v)
		}
		if err := visit(at, weight, vertices); err != nil {
			return h, err
		}
	}
	if h.width == 0 {
		return h, r.nothing("hMETIS header", "the first line gives the numbers of nets and vertices")
	}
	h.complete = true
	switch {
	case h.rows < h.nets:
		return h, r.errorAt(h.at, "the hMETIS header announces %d nets, but %d follow; the file is cut short or the header is wrong", h.nets, h.rows)
	case h.rows != h.nets+weights:
		return h, r.errorAt(last, "the hMETIS header announces %d nets and %d vertex weights, but %d lines follow", h.nets, weights, h.rows)
	}
	return h, nil
}

func (r *reader) hmetisHeader(h *netlist, at int, ns []int) error {
	weights := 0
	if len(ns) == 3 {
		weights = ns[2]
	}
	if len(ns) < 2 || len(ns) > 3 || weights/10 > 1 || weights%10 > 1 {
		return r.errorAt(at, "an hMETIS header is NETS VERTICES, and then 1, 10 or 11 if there are weights")
	}
	*h = netlist{at: at, nets: ns[0], vertices: ns[1], width: len(ns), netWeights: weights%10 == 1, vertexWeights: weights >= 10}
	return nil
}

// isHMETIS decides whether lines of numbers are hMETIS or a list. A list's first
// line seldom counts the others by chance, unless they are very few or just as wide.
func (r *reader) isHMETIS() (bool, error) {
	if r.extension == ".hgr" || r.extension == ".hmetis" {
		return true, nil
	}
	if r.namedAsTable() || r.Header != "" {
		return false, nil
	}
	h, err := r.scanHMETIS(func(int, int, []int) error { return nil })
	commented := strings.HasPrefix(strings.TrimSpace(r.text), "%")
	switch {
	case err == nil && commented:
		return true, nil
	case !h.complete || h.rows == 0 && h.nets < 1000:
		return false, nil
	case err == nil && h.nets <= h.vertices && (!h.ragged || h.nets <= 3 && h.width == 2):
		return false, r.errorAt(h.at, "this line is either a committee or an hMETIS header for %d nets; choose with --format list or --format hgr", h.nets)
	case err == nil:
		r.notes.add(h.at, "took this line as an hMETIS header, as it counts the others; if it is a committee, use --format list")
		return true, nil
	case h.nets > h.rows && (commented && h.nets > h.highest || h.nets >= 1000 && h.nets/10 > h.highest):
		return false, r.errorAt(h.at, "this looks like an hMETIS header for %d nets, but %d follow; if it is a committee, use --format list", h.nets, h.rows)
	}
	return false, nil
}

func (r *reader) readHMETIS() error {
	r.Format = HMETIS
	// A first pass refuses a bad file before anything is built.
	h, err := r.scanHMETIS(func(int, int, []int) error { return nil })
	if err != nil {
		return err
	}
	if h.nets > hypergraph.MaxCommittees || h.vertices > hypergraph.MaxMembers {
		return r.errorAt(h.at, "%w: the limits are %d nets and %d vertices", hypergraph.ErrTooLarge, hypergraph.MaxCommittees, hypergraph.MaxMembers)
	}
	var c hypergraph.Committee
	_, err = r.scanHMETIS(func(at, weight int, vertices []int) error {
		c.Members = c.Members[:0]
		for _, v := range vertices {
			c.Members = append(c.Members, strconv.Itoa(v))
		}
		if h.netWeights {
			c.Attrs = map[string]string{"weight": strconv.Itoa(weight)}
		}
		return r.add(at, c)
	})
	return err
}
