package topology

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/chatter"
	"github.com/convene-go/convene/internal/text/hostrange"
)

// maxRepeats is how far the ranges of a text may pass the limits by naming the same hosts again.
const maxRepeats = 5

// nodeSet gathers a scheduler's hosts, each once, since sinfo lists a node in each of its partitions.
type nodeSet struct {
	Listing
	kept            collector
	seen            map[string]bool
	lists           map[string]int // with their lengths, so that a repeat costs nothing
	expanded, bytes int            // with repeats
}

func newNodeSet() *nodeSet { return &nodeSet{seen: map[string]bool{}, lists: map[string]int{}} }

// add takes a list of names and ranges, and returns how many names it stands for.
func (r *nodeSet) add(list string) (count int, err error) {
	if count, seen := r.lists[list]; seen {
		return count, nil
	} else if r.seen[list] {
		return 1, nil
	}
	names, err := r.expand(list)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		if r.seen[name] {
			continue
		}
		if err := cmp.Or(checkName(name), r.kept.charge(1, len(name))); err != nil {
			return 0, err
		}
		r.seen[name], r.Hosts = true, append(r.Hosts, name)
	}
	if len(names) > 1 {
		r.lists[list] = len(names)
	}
	return len(names), nil
}

// expand counts a list first, alone and with those before it. Which names are new shows only later.
func (r *nodeSet) expand(list string) (names []string, err error) {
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
func (r *nodeSet) listing(remedy string) (*Listing, error) {
	if len(r.Hosts) == 0 {
		return nil, fmt.Errorf("no hosts are listed; %s", remedy)
	}
	return &r.Listing, nil
}

// title skips a line above a tool's output if it is a label or a sentence, and else refuses it.
func (r *nodeSet) title(number int, line string) error {
	line = strings.TrimSpace(line)
	if !chatter.IsLabel(line) && !chatter.IsSentence(line) || chatter.IsError(line) || len(r.Notes) == chatter.MaxTitles {
		return fmt.Errorf("%.64q does not belong with the lines below; remove it, or put # before it", line)
	}
	r.Notes = append(r.Notes, fmt.Sprintf("line %d: skipped the title %.64q", number, line))
	return nil
}
