package plan

import (
	"net"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// standInKeepers is how many members' agents are keepers where a plan needs some, and has no servers.
const standInKeepers = 3

// FollowsUp reports whether there is more to do once the planned committees are done: retests, or
// the medians of relative bounds. That takes a process that has everybody's results.
func (p *Plan) FollowsUp() bool { return p.Retest > 0 || p.HasRelativeBounds() }

// HasKeepers reports whether some agents keep everybody's results.
func (p *Plan) HasKeepers() bool { return len(p.Cluster.Servers) > 0 || p.FollowsUp() }

// KeeperHosts returns where the keepers are, if the plan has any.
func (p *Plan) KeeperHosts() (hosts []string) {
	for _, server := range p.Cluster.Servers {
		host, _, _ := net.SplitHostPort(server)
		hosts = append(hosts, host)
	}
	for m := hypergraph.MemberID(0); int(m) < min(standInKeepers, p.Graph.NumMembers()) && p.KeptBy([]string{p.Graph.MemberName(m)}); m++ {
		hosts = append(hosts, p.HostOf(p.Graph.MemberName(m)))
	}
	return slices.Compact(hosts)
}

// KeptBy reports whether the agent of these members must be a keeper, though it embeds no server.
func (p *Plan) KeptBy(members []string) bool {
	return p.FollowsUp() && len(p.Cluster.Servers) == 0 && slices.ContainsFunc(p.Find(members), func(m hypergraph.MemberID) bool { return m < standInKeepers })
}
