package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/result"
)

// fields is the input of a digest. Each list and text is preceded by its length,
// so that different inputs never run together into the same bytes.
type fields []byte

func (f fields) with(texts ...string) fields {
	f = binary.AppendUvarint(f, uint64(len(texts)))
	for _, text := range texts {
		f = append(binary.AppendUvarint(f, uint64(len(text))), text...)
	}
	return f
}

func (f fields) digest() result.Digest {
	sum := sha256.Sum256(f)
	return result.Digest(sum[:len(result.Digest{})])
}

// Identity returns the key under which committee c's progress is kept. It covers
// the committee's name, its members in order and its attributes, and nothing else:
// not its place in the plan, nor its priority, nor a placement group's primary.
func (p *Plan) Identity(c hypergraph.CommitteeID) result.Digest { return p.hashed().identities[c] }

// Identified returns the committee that has an identity, if there is one.
func (p *Plan) Identified(id result.Digest) (hypergraph.CommitteeID, bool) {
	h := p.hashed()
	h.indexing.Do(h.index)
	found := *h.slotOf(id)
	return found - 1, found != 0
}

// Layout tells apart plans whose committees differ, if only in their order. Two that have the
// same layout can name a committee to each other by its number.
func (p *Plan) Layout() result.Digest { return p.hashed().layout }

// Describe returns the plan's description, which the caller must not change. It leaves out the
// retests, which reach one agent after another.
func (p *Plan) Describe() Description {
	p.hashed()
	return p.unretested().hashed().description
}

// primaryKey is an attribute that the first release did not read from Ceph. It is no part of an
// identity, so that what that release recorded still counts, and its agents have the same committees.
const primaryKey = "primary"

// hashes takes time in proportion to the graph, so it is worked out once, when first needed.
type hashes struct {
	once        sync.Once
	identities  []result.Digest
	layout      result.Digest
	description Description
	admission   admission

	// A map from identities to committees would take five times the memory of this table,
	// which has open addressing, and holds committees plus one.
	indexing sync.Once
	slots    []hypergraph.CommitteeID
}

func (h *hashes) index() {
	h.slots = make([]hypergraph.CommitteeID, 2<<bits.Len(uint(len(h.identities))))
	for c, id := range h.identities {
		*h.slotOf(id) = hypergraph.CommitteeID(c + 1)
	}
}

func (h *hashes) slotOf(id result.Digest) *hypergraph.CommitteeID {
	for i := binary.LittleEndian.Uint64(id[:]); ; i++ {
		if slot := &h.slots[i&uint64(len(h.slots)-1)]; *slot == 0 || h.identities[*slot-1] == id {
			return slot
		}
	}
}

func (p *Plan) hashed() *hashes {
	h := &p.hashes
	h.once.Do(func() {
		h.identities = make([]result.Digest, p.Graph.NumCommittees())
		layout := sha256.New()
		var f fields
		var committee hypergraph.Committee
		for c := range hypergraph.CommitteeID(len(h.identities)) {
			p.spell(c, &committee)
			if p.source.inputs.Ceph {
				delete(committee.Attrs, primaryKey)
			}
			f = f[:0].withCommittee(&committee)
			h.identities[c] = f.digest()
			layout.Write(h.identities[c][:])
		}
		h.layout = result.Digest(layout.Sum(nil))
		h.description = p.describe(h.identities)
	})
	return h
}

// spell is [hypergraph.Graph.Committee], but allocates less for the graphs that are largest.
func (p *Plan) spell(c hypergraph.CommitteeID, into *hypergraph.Committee) {
	if !p.source.arranged {
		*into = p.Graph.Committee(c)
		return
	}
	into.Name, into.Members = p.Graph.CommitteeName(c), into.Members[:0]
	for _, m := range p.Graph.MembersOf(c) {
		into.Members = append(into.Members, p.Graph.MemberName(m))
	}
}

func (f fields) withCommittee(c *hypergraph.Committee) fields {
	f = f.with(c.Name).with(c.Members...)
	if c.Attrs == nil {
		return f
	}
	for _, key := range slices.Sorted(maps.Keys(c.Attrs)) {
		f = f.with(key, c.Attrs[key])
	}
	return f
}

// CommandDigest identifies the work that a recorded success did: the command and who
// runs it and for what, or the roles' names and commands. Probes, cleanup and time limits are
// left out, so that they can be tuned between runs. So is the way to the hosts, but
// not whether there is one: a result from this machine says nothing of them.
func (p *Plan) CommandDigest() result.Digest { return p.commandDigest(p.Via != nil) }

// OnlyMoved reports whether an earlier command digest differs from this plan's in nothing
// but whether there is a via.
func (p *Plan) OnlyMoved(earlier result.Digest) bool { return p.commandDigest(p.Via == nil) == earlier }

func (p *Plan) commandDigest(via bool) result.Digest {
	f := fields{}.with(string(p.RunOn)).with(p.Command...)
	for _, role := range p.Roles {
		f = f.with(role.Name).with(role.Command...)
	}
	if p.Rolls() {
		f = f.with("each", string(p.Each))
	}
	if via {
		f = f.with("via")
	}
	return f.digest()
}

// Description maps each plan key on which agents should agree to a short text.
// It takes about half a kilobyte whatever the plan's size, and holds no command,
// path or password: those appear as digests or not at all.
type Description map[string]string

// Difference is a key on which two plans disagree.
type Difference struct{ Key, Here, There string }

// String returns the difference as in "timeout: 5m here, 10m there".
func (d Difference) String() string {
	return fmt.Sprintf("%s: %s here, %s there", d.Key, d.Here, d.There)
}

const unset = "none"

func (p *Plan) describe(identities []result.Digest) Description {
	var committees, priorities, hosts, roles set
	for c := range hypergraph.CommitteeID(p.Graph.NumCommittees()) {
		id := identities[c]
		committees.add(id)
		if n := p.Priority(c); n != 0 {
			priorities.add(fields(id[:]).with(strconv.Itoa(n)).digest())
		}
	}
	for host, members := range p.Hosts {
		hosts.add(fields{}.with(host).with(slices.Sorted(slices.Values(members))...).digest())
	}
	for i, r := range p.Roles {
		terms := fmt.Sprint(i, r.Stage, r.Server, int64(r.ReadyWithin))
		roles.add(fields{}.with(r.Name, terms).with(r.Command...).with(r.Ready...).digest())
	}
	var members, servers set
	for _, name := range p.Graph.Members() {
		members.add(fields{}.with(name).digest())
	}
	for _, address := range p.Cluster.Servers {
		servers.add(fields{}.with(address).digest())
	}
	window := unset
	if p.Schedule.Window != nil {
		window = p.Schedule.Window.String()
	}
	leftovers := "stop"
	if p.KeepLeftovers {
		leftovers = "keep"
	}
	d := Description{
		"members":              members.String(),
		"committees":           committees.String(),
		"priority":             priorities.String(),
		"hosts":                hosts.String(),
		"roles":                roles.String(),
		"policy":               p.Policy.String(),
		"command":              p.Command.describe(),
		"cleanup":              p.Cleanup.describe(),
		"run_on":               string(p.RunOn),
		"timeout":              formatDuration(p.Timeout),
		"retries":              strconv.Itoa(p.Retries),
		"backoff":              formatDuration(p.Backoff),
		"on_doubt":             string(p.OnDoubt),
		"stop_within":          formatDuration(p.StopWithin),
		"leftovers":            leftovers,
		"every":                formatDuration(p.Schedule.Every),
		"window":               window,
		"cluster.servers":      servers.String(),
		"cluster.lease":        formatDuration(p.Cluster.Lease),
		"cluster.absent_after": formatDuration(p.Cluster.AbsentAfter),
	}
	p.describeAdmission(d)
	var bounds set
	for i, b := range p.Expect {
		bounds.add(fields{}.with(strconv.Itoa(i), b.Number, b.String()).digest())
	}
	d["expect"], d["retest"] = bounds.String(), strconv.Itoa(p.Retest)
	return d
}

// sinceFirstRelease has the keys that partners must honour together, each with its text in a plan that does not use it.
var sinceFirstRelease = Description{
	"limits": unset, "limits.member": "1", "each": string(EachCommittee), "lock": unset, "gate": unset, "max_failures": "0",
	"expect": unset, "retest": "0",
}

// describeAdmission adds what decides whether a job may start.
func (p *Plan) describeAdmission(d Description) {
	var limits, stewards, neighbours set
	for _, c := range p.Counters() {
		limits.add(fields{}.with(c.Key, c.Group, strconv.Itoa(c.Limit)).digest())
		stewards.add(fields{}.with(c.Party).digest())
	}
	var groups set
	for _, kind := range p.Groups {
		for _, group := range kind.Sets {
			groups.add(fields{}.with(kind.Name, group.Name).with(p.names(group.Members)...).digest())
		}
	}
	if mapped := p.unretained(); mapped.Rolls() {
		for m := range hypergraph.MemberID(mapped.Graph.NumMembers()) {
			neighbours.add(fields{}.with(mapped.Graph.MemberName(m)).with(mapped.names(mapped.Neighbours(m))...).digest())
		}
	}
	maps.Copy(d, Description{
		"limits":        limits.String(),
		"limits.member": strconv.Itoa(p.Limits.MemberUnits()),
		"stewards":      stewards.String(),
		"groups":        groups.String(),
		"each":          string(cmp.Or(p.Each, EachCommittee)),
		"neighbours":    neighbours.String(),
		"lock":          cmp.Or(printable(p.Lock), unset),
		"gate":          p.Gate.describe(),
		"notify":        strconv.FormatBool(p.Notify != nil),
		"max_failures":  strconv.Itoa(p.MaxFailures),
		"--stop-after":  strconv.Itoa(p.StopAfter),
	})
}

// Find returns those of the names that are members.
func (p *Plan) Find(names []string) (members []hypergraph.MemberID) {
	for _, name := range names {
		if m, ok := p.Graph.FindMember(name); ok {
			members = append(members, m)
		}
	}
	return members
}

func (p *Plan) names(members []hypergraph.MemberID) []string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = p.Graph.MemberName(m)
	}
	return names
}

// Diff returns the keys on which the other plan disagrees with d, sorted. A key
// that only one of them has comes from another release, and is passed over unless the other
// cannot do what it asks for.
func (d Description) Diff(other Description) []Difference {
	var diffs []Difference
	for _, key := range slices.Sorted(maps.Keys(d)) {
		if there, ok := other[key]; ok && there != d[key] {
			diffs = append(diffs, Difference{key, d[key], printable(there)})
		} else if unused, later := sinceFirstRelease[key]; !ok && later && d[key] != unused {
			diffs = append(diffs, Difference{key, d[key], "an earlier release of convene"})
		}
	}
	return diffs
}

func (c Command) describe() string {
	if c == nil {
		return unset
	}
	return "digest " + short(fields{}.with(c...).digest())
}

func short(d result.Digest) string { return hex.EncodeToString(d[:6]) }

// set summarises distinct digests, in whatever order they come.
type set struct {
	size int
	sum  result.Digest
}

func (s *set) add(d result.Digest) {
	s.size++
	for i, b := range d {
		s.sum[i] ^= b
	}
}

func (s set) String() string {
	if s.size == 0 {
		return unset
	}
	return fmt.Sprintf("%d (digest %s)", s.size, short(s.sum))
}

// printable makes text from elsewhere short and harmless to a terminal.
func printable(text string) string {
	quoted := strconv.Quote(clip(text))
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// clip shortens text for a message.
func clip(text string) string {
	const most = 80
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
