package topology

import (
	"fmt"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/hostrange"
)

// maxRepeats is how far the ranges of a text may pass the limits by naming the same hosts again.
const maxRepeats = 5

// roster gathers a scheduler's hosts, each once, since sinfo lists a node in each of its partitions.
type roster struct {
	Listing
	kept            collector
	isDown          map[string]bool  // has every host so far
	lists           map[nodeList]int // with their lengths, so that a repeat costs nothing
	down            int
	expanded, bytes int // with repeats
}

type nodeList struct {
	text string
	down bool
}

func newRoster() *roster { return &roster{isDown: map[string]bool{}, lists: map[nodeList]int{}} }

// add takes a list of names and ranges, and returns how many names it stands for.
func (r *roster) add(list string, down bool) (count int, err error) {
	if wasDown, seen := r.isDown[list]; seen && (wasDown || !down) {
		return 1, nil
	}
	if count, seen := r.lists[nodeList{list, down}]; seen {
		return count, nil
	}
	names, err := r.expand(list)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		wasDown, seen := r.isDown[name]
		if !seen {
			if err := checkName(name); err != nil {
				return 0, err
			}
			if err := r.kept.charge(1, len(name)); err != nil {
				return 0, err
			}
			r.Hosts = append(r.Hosts, name)
		}
		if down && !wasDown {
			r.down++
		}
		r.isDown[name] = down || wasDown
	}
	if len(names) > 1 {
		r.lists[nodeList{list, down}] = len(names)
	}
	return len(names), nil
}

// expand counts a list first, alone and with those before it. Which names are new shows only later.
func (r *roster) expand(list string) (names []string, err error) {
	var patterns []hostrange.Pattern
	var size collector
	for _, text := range hostrange.Split(list) {
		pattern, err := hostrange.Parse(text)
		if err != nil {
			return nil, err
		}
		if err := size.charge(pattern.Len(), pattern.Size()); err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	r.expanded, r.bytes = r.expanded+size.names, r.bytes+size.bytes
	if r.expanded > maxRepeats*hostrange.MaxNames || r.bytes > maxRepeats*hostrange.MaxBytes {
		return nil, fmt.Errorf("%w: with repeats it stands for more than %d names or %d MiB; list each host once",
			hypergraph.ErrTooLarge, maxRepeats*hostrange.MaxNames, maxRepeats*hostrange.MaxBytes>>20)
	}
	for _, pattern := range patterns {
		names = pattern.AppendAsSlurm(names)
	}
	return names, nil
}

// listing returns the hosts, or an error with the remedy if there are none.
func (r *roster) listing(remedy string) (*Listing, error) {
	if len(r.Hosts) == 0 {
		return nil, fmt.Errorf("no hosts are listed; %s", remedy)
	}
	listing := r.Listing // a pointer into r would keep its maps alive
	return &listing, nil
}

func (r *roster) noteTitle(number int, line string) {
	r.Notes = append(r.Notes, fmt.Sprintf("line %d: passed over %.64q as a title", number, strings.TrimSpace(line)))
}
