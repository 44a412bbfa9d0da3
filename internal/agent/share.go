package agent

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/plan"
	"github.com/convene-go/convene/internal/text/hostrange"
)

// share is the members that one process serves. The zero value is all of them.
type share struct {
	name    string   // of the journal; it outlasts changes to a host's members
	members []string // sorted by [hypergraph.CompareNames]
}

func (s share) has(member string) bool {
	_, found := slices.BinarySearchFunc(s.members, member, hypergraph.CompareNames)
	return found || s.members == nil
}

// in lists the share's members. Those in no committee have nothing to do, and are left out.
func (s share) in(g *hypergraph.Graph) []string {
	return slices.DeleteFunc(g.Members(), func(name string) bool {
		m, _ := g.FindMember(name)
		return !s.has(name) || len(g.CommitteesOf(m)) == 0
	})
}

// shareOf finds the members to serve at the start, when each name must be known.
func shareOf(p *plan.Plan, config Config) (share, error) {
	if !config.Networked {
		return share{}, nil
	}
	if len(config.As) == 0 {
		here := thisMachine()
		s := here.share(p)
		if len(s.members) == 0 {
			return s, fmt.Errorf("%s has no member for this machine (%s): list its members under hosts, or name them with --as, as in --as %s",
				p.Path, here.name, p.Graph.MemberName(0))
		}
		return s, nil
	}
	s, unknown := named(p, config.As)
	if len(unknown) > 0 {
		return s, fmt.Errorf("--as: %s has no member or host %q; its first member is %q", p.Path, unknown[0], p.Graph.MemberName(0))
	}
	return s, nil
}

// shareAfterReload is shareOf for a plan from which members may have gone.
func shareAfterReload(p *plan.Plan, config Config) share {
	switch {
	case !config.Networked:
		return share{}
	case len(config.As) == 0:
		return thisMachine().share(p)
	}
	s, _ := named(p, config.As)
	return s
}

// named resolves --as: members, hosts, and lists and ranges of them.
func named(p *plan.Plan, words []string) (s share, unknown []string) {
	s.members = []string{}
	var hosts []string
	add := func(name string) bool {
		served, isHost := p.Hosts[name]
		_, isMember := p.Graph.FindMember(name)
		if isHost {
			hosts, s.members = append(hosts, name), append(s.members, served...)
		}
		if isMember && (!isHost || p.HostOf(name) == name) {
			s.members = append(s.members, name)
		}
		return isHost || isMember
	}
	for _, word := range words {
		if add(word) {
			continue
		}
		names, err := hostrange.Expand(word)
		if err != nil || len(names) == 0 {
			unknown = append(unknown, word)
		}
		for _, name := range names {
			if !add(name) {
				unknown = append(unknown, name)
			}
		}
	}
	slices.SortFunc(s.members, hypergraph.CompareNames)
	s.members = slices.Compact(s.members)
	if len(hosts) > 0 {
		s.name = slices.MinFunc(hosts, hypergraph.CompareNames)
	}
	return s, unknown
}

// machine is how a host may be known to a plan.
type machine struct {
	name      string
	addresses []netip.Addr
}

// thisMachine asks no name server, which a plan with thousands of hosts would flood.
// What cannot be found out is left empty, and matches nothing.
func thisMachine() machine {
	var m machine
	m.name, _ = os.Hostname()
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			m.addresses = append(m.addresses, prefix.Addr().Unmap())
		}
	}
	return m
}

// is reports whether host names m. A short name matches a full one that begins with it.
func (m machine) is(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return slices.Contains(m.addresses, address.Unmap().WithZone(""))
	}
	short := func(name string) string { s, _, _ := strings.Cut(name, "."); return s }
	host = strings.TrimSuffix(host, ".")
	return m.name != "" && (strings.EqualFold(host, m.name) || strings.EqualFold(host, short(m.name)) || strings.EqualFold(short(host), m.name))
}

func (m machine) share(p *plan.Plan) share {
	s := share{members: []string{}}
	for _, member := range p.Graph.Members() {
		if host := p.HostOf(member); m.is(host) {
			s.members = append(s.members, member)
			if s.name == "" || hypergraph.CompareNames(host, s.name) < 0 {
				s.name = host
			}
		}
	}
	return s
}
