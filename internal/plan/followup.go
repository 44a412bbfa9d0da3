package plan

import (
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

// KeptBy reports whether the agent of these members must be a keeper, though it embeds no server.
func (p *Plan) KeptBy(members []string) bool {
	return p.FollowsUp() && len(p.Cluster.Servers) == 0 && slices.ContainsFunc(p.Find(members), func(m hypergraph.MemberID) bool { return m < standInKeepers })
}
