package plan

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/convene-go/convene/internal/topology"
)

// readHostsFeed returns the feed under hosts_from.
func readHostsFeed(from, hosts value) feed {
	const remedy = "write 'hosts_from: {file: NAME}' or 'hosts_from: {command: ceph osd tree}'"
	if from.given() && hosts.given() {
		from.fail("keep one of them", "the plan also has hosts")
	}
	f := readFeed(from.fields(feedKeys, remedy))
	if from.given() && !f.given() {
		from.fail(remedy, "it has neither a file nor a command")
	}
	return f
}

// readHosts drops members that are in no committee, unless the plan rolls: a disk that holds
// no data today is no reason to refuse the plan. A feed describes a whole cluster, so only a
// member that was typed gets a warning.
func (p *Plan) readHosts(v value, from feed) {
	var unknown []string
	numbered := p.Rolls() && !slices.ContainsFunc(p.Graph.Members(), func(name string) bool { return !plainNumber.MatchString(name) })
	place := func(at value, host string, members []string) {
		if name := login.ReplaceAllString(host, ""); !hostName.MatchString(name) || name == "" {
			at.fail("write one host's name or address", "%q is not a host", clip(host))
		}
		for _, member := range members {
			if _, ok := p.Graph.FindMember(member); !ok && !p.Rolls() {
				unknown = append(unknown, member)
			} else if numbered && !plainNumber.MatchString(member) { // a title, or "osd.3", would get a job
				at.fail(fmt.Sprintf("write members as the committees do, such as %q", clip(p.Graph.MemberName(0))), "%q on %q is not a number", clip(member), clip(host))
			} else if other, taken := p.hostOf[member]; !taken {
				p.place(member, host)
			} else if other != host {
				at.fail("give each member one host", "member %q is also served by %q", clip(member), clip(other))
			}
		}
	}
	if from.given() {
		for _, set := range from.sets("hosts_from", "hosts", topology.Host) {
			place(from.value, set.Name, set.Members)
		}
		v, unknown = from.value, nil
	} else {
		entries := v.entries("write each host with its members, such as 'store1: [0-3]'")
		if len(entries) == 0 {
			return
		}
		for _, host := range entries {
			if (host.name == "file" || host.name == "command") && len(entries) == 1 && !p.namesMember(host.value) {
				v.fail("write hosts_from in place of hosts", "%q is taken for the name of a host", host.name)
			}
			place(host.value, host.name, p.served(host.value))
		}
	}
	p.checkPlaces(v, unknown)
}

func (p *Plan) place(member, host string) {
	if p.Hosts == nil {
		p.Hosts, p.hostOf = map[string][]string{}, map[string]string{}
	}
	p.hostOf[member], p.Hosts[host] = host, append(p.Hosts[host], member)
}

func (p *Plan) checkPlaces(v value, unknown []string) {
	members := p.Graph.Members()
	left := slices.DeleteFunc(slices.Clone(members), func(m string) bool { return p.hostOf[m] != "" })
	if len(left) == len(members) {
		v.fail(fmt.Sprintf("write them as the committees do, such as %q", clip(members[0])), "it names none of the plan's members")
	}
	if unknown != nil {
		v.warn("ignoring %s: not among the plan's members", someOf(unknown))
	}
	if len(left) == 0 {
		return
	}
	if p.Each == EachHost {
		v.fail("with 'each: host' every member needs one, or its true host could stop beside a neighbour", "no host is given for %s", someOf(left))
	}
	outcome := "each needs a host of that name, or an agent started with --as"
	if p.Via != nil {
		outcome = "the jobs of each go to a host of that name"
	}
	v.warn("no host is given for %s; %s", someOf(left), outcome)
}

func (p *Plan) namesMember(v value) bool { return slices.ContainsFunc(p.served(v), p.knows) }

func (p *Plan) knows(member string) bool {
	_, ok := p.Holder(member)
	return ok
}

var bareRange = regexp.MustCompile(`^\d+-\d+$`)

// served returns the members of a host or group. In "store1: [0-3]" YAML takes the range's
// brackets for a list's, so "0-3" is a range here unless it is a member.
func (p *Plan) served(v value) (members []string) {
	for _, name := range v.names() {
		if !p.knows(name) && bareRange.MatchString(name) {
			members = append(members, v.expand("["+name+"]", false)...)
		} else {
			members = append(members, name)
		}
	}
	return members
}
