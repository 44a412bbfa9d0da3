package topology

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/convene-go/convene/internal/text/hostrange"
	"github.com/convene-go/convene/internal/text/phrase"
)

var (
	// etcLocalName matches what the systems call their loopback address.
	etcLocalName = regexp.MustCompile(`(?i)^(ipv?6-)?(localhost[46]?|loopback)(\.|$)`)
	// etcLocalNet has "ip6-localnet", and in a container the lines after it.
	etcLocalNet  = netip.MustParsePrefix("fe00::/16")
	etcBroadcast = netip.MustParseAddr("255.255.255.255")
)

// etcEntry is a line of /etc/hosts.
type etcEntry struct {
	address netip.Addr
	names   []string // the canonical one, and then the aliases
}

// etcHosts reads /etc/hosts, as hosts(5) describes it.
func etcHosts(f File) (*Listing, error) {
	if !isEtcHosts(f) {
		return nil, nil
	}
	var (
		listing   Listing
		limits    collector
		leftOut   int
		loopbacks []etcEntry
		named     = map[string]bool{}
	)
	for number, line := range dataLines(f.Text) {
		entry, ok := parseEtcEntry(line)
		if !ok {
			return nil, onLine(number, fmt.Errorf("%.64q is not an address and then names, as the lines of /etc/hosts are; "+
				"write it as '192.0.2.1 node1', or put # before it", line))
		}
		if err := cmp.Or(checkName(entry.names[0]), limits.charge(len(entry.names), len(line))); err != nil {
			return nil, onLine(number, err)
		}
		if !entry.isHost() {
			leftOut++
			if entry.address.IsLoopback() {
				loopbacks = append(loopbacks, entry)
			}
			continue
		}
		listing.Hosts = append(listing.Hosts, entry.names[0])
		for _, name := range entry.names {
			named[strings.ToLower(name)] = true
		}
	}
	if len(listing.Hosts) == 0 {
		return nil, errors.New("this is /etc/hosts, but it has only loopback, multicast and such addresses; write the hosts' names in a file, one on each line")
	}
	if leftOut > 0 {
		listing.Notes = []string{"left out " + phrase.Count(leftOut, "line") + " for loopback, multicast and other addresses that are no host's"}
	}
	if lost := etcOnlyOnLoopback(loopbacks, named); len(lost) > 0 {
		listing.Warnings = []string{"left out " + phrase.Names(lost) + ", for having only a loopback address; if that is one of the hosts, add a line with its real address"}
	}
	return &listing, nil
}

// isEtcHosts asks for a line for localhost unless hosts are wanted, since a committee too may be an
// address and a name.
func isEtcHosts(f File) bool {
	hasLocalhost := false
	for _, line := range dataLines(f.head()) {
		entry, ok := parseEtcEntry(line)
		if !ok || f.OfHosts {
			return ok
		}
		hasLocalhost = hasLocalhost || entry.address.IsLoopback() && slices.ContainsFunc(entry.names, etcLocalName.MatchString)
	}
	return hasLocalhost
}

func parseEtcEntry(line string) (etcEntry, bool) {
	line, _, _ = strings.Cut(line, "#")
	end := strings.IndexAny(line, " \t")
	if end < 0 {
		return etcEntry{}, false
	}
	address, err := netip.ParseAddr(line[:end])
	if err != nil {
		return etcEntry{}, false
	}
	names := strings.Fields(line[end:])
	return etcEntry{address.Unmap(), names}, len(names) > 0 && !slices.ContainsFunc(names, isNoEtcName)
}

// isNoEtcName tells a name from an address, and from the counts and settings of MPI's and LSF's lines.
func isNoEtcName(word string) bool {
	return !strings.ContainsFunc(word, unicode.IsLetter) || !isHost(word) || hostrange.IsAddress(word)
}

func (e etcEntry) isHost() bool {
	a := e.address
	return !a.IsLoopback() && !a.IsUnspecified() && !a.IsMulticast() && a != etcBroadcast && !etcLocalNet.Contains(a) && a.Zone() != "lo0"
}

// etcOnlyOnLoopback finds the machine itself, which Debian names as in "127.0.1.1 node1".
func etcOnlyOnLoopback(loopbacks []etcEntry, named map[string]bool) (lost []string) {
	for _, entry := range loopbacks {
		names := slices.DeleteFunc(entry.names, etcLocalName.MatchString)
		if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return named[strings.ToLower(name)] }) {
			lost, named[strings.ToLower(names[0])] = append(lost, names[0]), true
		}
	}
	return lost
}
