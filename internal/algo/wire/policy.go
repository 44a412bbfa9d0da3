package wire

import "slices"

// Policy says when a member may claim a committee, and which.
type Policy uint8

// The policies. Under the first three, the token is the right to make one claim.
const (
	Concurrent    Policy = iota // claims only a committee that is ready and yet does not convene
	MemberFair                  // a starving member claims its smallest committee
	CommitteeFair               // everybody claims its committees in turn
	LocalFair                   // anybody claims a committee that is overdue
)

// Claims is the policy's state.
type Claims struct {
	Claim   Claim
	Lock    Key    // of the oldest claim on this member, its own included
	Starved uint8  // ticks of this call in which some committee was eligible
	Served  uint64 // counts turns, to order the queue
	Turns   []Turn // beside Committees
}

// Turn is the policy's state for one committee.
type Turn struct {
	Served uint64 // when it last met or was claimed
	Passed uint32 // chances that it has missed since; LocalFair only
	Tried  bool   // claimed since the member last met; MemberFair only
}

// starving is the value of Starved at which a member asks for the token.
const starving = 2

// Allows is the [Gate]: a locked member takes part only in the committee of its lock.
func (m *Member) Allows(peer int, k Key) bool {
	lock := m.Lock
	if peer != Self {
		lock = m.Links[peer].In.Lock
	}
	return lock == "" || lock == k
}

// keen reports whether all members of an offered committee offer it and seem alive.
func (m *Member) keen(i int) bool {
	s := &m.Committees[i]
	for _, q := range s.Others {
		if p := &m.Peers[q]; p.Suspected || !p.In.Offers.Has(s.Key) {
			return false
		}
	}
	return !m.holding()
}

// ready reports whether a committee is keen and all its members are calling.
func (m *Member) ready(i int) bool {
	for _, q := range m.Committees[i].Others {
		if m.Peers[q].In.Call == 0 {
			return false
		}
	}
	return m.waiting() && m.keen(i)
}

func (m *Member) eligible(i int) bool {
	if m.Config.Policy == Concurrent {
		return m.ready(i)
	}
	return m.keen(i)
}

func (m *Member) anyLocked(i int) bool {
	return m.Lock != "" || slices.ContainsFunc(m.Committees[i].Others, func(q int) bool { return m.Links[q].In.Lock != "" })
}

// overdue reports whether a committee has been passed over too often. The lower
// bound applies only if none of its members is locked, which keeps
// claims from forming chains. The higher one prevents starvation.
func (m *Member) overdue(i int) bool {
	passed, bound := m.Turns[i].Passed, 2*uint32(len(m.Offered))
	return passed >= bound && m.eligible(i) && (passed >= 4*bound || !m.anyLocked(i))
}

func (m *Member) wantsToken() bool {
	return (m.Config.Policy == CommitteeFair || m.waiting() && m.Starved >= starving) &&
		slices.ContainsFunc(m.Offered, m.eligible)
}

// pick returns the committee to claim.
func (m *Member) pick() (committee int, ok bool) {
	claimable := m.eligible
	if m.Config.Policy == LocalFair {
		claimable = m.overdue
	}
	committees := m.queue(claimable)
	if len(committees) == 0 {
		return 0, false
	}
	if m.Config.Policy != MemberFair {
		return committees[0], true
	}
	// Prefer the smallest committee, but try the others before claiming one a second time.
	untried := slices.DeleteFunc(slices.Clone(committees), func(i int) bool { return m.Turns[i].Tried })
	if len(untried) == 0 {
		m.forgetTries()
		untried = committees
	}
	return slices.MinFunc(untried, func(a, b int) int { return len(m.Committees[a].Members) - len(m.Committees[b].Members) }), true
}

// steer drops a void claim, moves the token, makes a claim, and finds the lock.
func (m *Member) steer() {
	if i, known := m.byKey[m.Claim.Key]; !known || !slices.Contains(m.Offered, i) || !m.eligible(i) {
		m.Claim = Claim{}
	}
	m.Clock = max(m.Clock, m.Claim.Age)
	if may := m.Config.Policy == LocalFair || m.circulate(); may && m.waiting() && m.Claim.Key == "" {
		if i, ok := m.pick(); ok {
			m.Clock++
			m.Claim, m.Used, m.Turns[i].Tried = Claim{m.Committees[i].Key, m.Clock}, true, true
			m.requeue(i)
		}
	}

	oldest, by := m.Claim, m.Name
	for q := range m.Peers {
		c, p := m.Links[q].In.Claim, &m.Peers[q]
		if c.Key != "" && !p.Suspected && p.Offers.Has(c.Key) &&
			(oldest.Key == "" || c.Age < oldest.Age || c.Age == oldest.Age && m.PeerNames[q] > by) {
			oldest, by = c, m.PeerNames[q]
		}
	}
	if m.Lock != "" && m.Lock != oldest.Key && m.waiting() {
		m.passOver(m.eligible)
	}
	m.Lock = oldest.Key
}

func (m *Member) requeue(i int) {
	m.Served++
	m.Turns[i].Served, m.Turns[i].Passed = m.Served, 0
}

func (m *Member) passOver(missed func(committee int) bool) {
	if m.Config.Policy != LocalFair {
		return
	}
	for _, i := range m.Offered {
		if t := &m.Turns[i]; t.Passed < 1<<30 && missed(i) {
			t.Passed++
		}
	}
}

func (m *Member) forgetTries() {
	for _, i := range m.Offered {
		m.Turns[i].Tried = false
	}
}

func (m *Member) tickClaims() {
	if m.waiting() && m.Starved < starving && slices.ContainsFunc(m.Offered, m.eligible) {
		m.Starved++
	}
	m.passOver(func(i int) bool { return m.ready(i) && !m.anyLocked(i) })
}

// met ends the claim if this meeting is what the policy promised. The token goes on now and not
// when the member leaves, since a job may take hours.
func (m *Member) met(i int) {
	if m.Config.Policy <= MemberFair || m.Claim.Key == m.Committees[i].Key {
		m.Claim = Claim{}
	}
	m.passOver(m.eligible)
	m.requeue(i)
	m.forgetTries()
	m.Starved = 0
}
