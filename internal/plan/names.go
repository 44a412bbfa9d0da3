package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
)

// FileName turns the name of a plan, member or committee into one harmless
// element of a path, of at most 120 bytes. Different names give different results,
// also where case is ignored, and ordinary ones such as "node01+node02" and
// "10.0.0.1" stay as they are.
func FileName(name string) string {
	const most = 120
	var b strings.Builder
	for i, c := range []byte(name) {
		if isWordByte(c) || strings.IndexByte("+@", c) >= 0 || i > 0 && strings.IndexByte(".-", c) >= 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	escaped := b.String()
	if escaped != "" && len(escaped) <= most && name == strings.ToLower(name) {
		return escaped
	}
	suffix := "~" + fields{}.with(name).digest().String()
	return escaped[:min(len(escaped), most-len(suffix))] + suffix
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// Environment returns, as NAME=value, what the plan tells the commands of member m
// in committee c: CONVENE_COMMITTEE, CONVENE_MEMBER, CONVENE_MEMBERS, CONVENE_PEERS,
// CONVENE_ROLE and the committee's attributes.
// The caller adds CONVENE_MEETING, CONVENE_FENCE, CONVENE_ATTEMPT and CONVENE_RESULT.
func (p *Plan) Environment(c hypergraph.CommitteeID, m hypergraph.MemberID) []string {
	committee := p.Graph.Committee(c)
	position := slices.Index(p.Graph.MembersOf(c), m)
	peers := slices.Delete(slices.Clone(committee.Members), position, position+1)
	env := []string{
		"CONVENE_COMMITTEE=" + committee.Name,
		"CONVENE_MEMBER=" + committee.Members[position],
		"CONVENE_MEMBERS=" + strings.Join(committee.Members, ","),
		"CONVENE_PEERS=" + strings.Join(peers, ","),
		"CONVENE_ROLE=" + p.RoleAt(position).Name,
	}
	for _, key := range slices.Sorted(maps.Keys(committee.Attrs)) {
		env = append(env, variable(key)+"="+committee.Attrs[key])
	}
	return env
}

// ownVariables are the variables that convene sets itself, without their prefix.
var ownVariables = []string{
	"COMMITTEE", "MEMBER", "MEMBERS", "PEERS", "ROLE", "MEETING", "FENCE", "ATTEMPT", "RESULT",
}

// variable returns the environment variable for an attribute. One that would
// collide with a variable that convene sets gets a longer prefix.
func variable(attribute string) string {
	name := []byte(strings.ToUpper(attribute))
	for i, c := range name {
		if !isWordByte(c) {
			name[i] = '_'
		}
	}
	if slices.Contains(ownVariables, string(name)) {
		return "CONVENE_ATTR_" + string(name)
	}
	return "CONVENE_" + string(name)
}
