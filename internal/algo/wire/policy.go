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
}

// Turn is the policy's state for one committee.
type Turn struct {
	Served uint64 // when it last met or was claimed
	Passed uint32 // chances that it has missed since, if the policy counts them
	Tried  bool   // claimed since the member last met; MemberFair only
}

// starving is the value of Starved at which a member asks for the token.
const starving = 2

// Allows is the [Gate]: a locked member takes part only in the committee of its lock.
func (m *Member) Allows(p *Peer, k Key) bool {
	lock := m.Lock
	if p != nil {
		lock = p.Link.In.Lock
	}
	return lock == "" || lock == k
}

// keen reports whether all members of an offered committee offer it and seem alive. Of a wide
// one, only the hub can tell.
func (m *Member) keen(s *Committee) bool {
	for _, p := range s.Others {
		if p.Suspected || !p.In.Offers.Has(s.Key) {
			return false
		}
	}
	return s.whole() && !m.holding()
}

// ready reports whether a committee is keen and all its members are calling.
func (m *Member) ready(s *Committee) bool {
	return m.waiting() && !slices.ContainsFunc(s.Others, func(p *Peer) bool { return p.In.Call == 0 }) && m.keen(s)
}

func (m *Member) eligible(s *Committee) bool {
	if m.Config.Policy == Concurrent {
		return m.ready(s)
	}
	return m.keen(s)
}

func (m *Member) anyLocked(s *Committee) bool {
	return m.Lock != "" || slices.ContainsFunc(s.Others, func(p *Peer) bool { return p.Link.In.Lock != "" })
}

// counts reports whether a committee is claimed once it is overdue, without a token. Under
// MemberFair a hub does that for the members that cannot claim for themselves.
func (m *Member) counts(s *Committee) bool {
	return m.Config.Policy == LocalFair || m.Config.Policy == MemberFair && s.wide
}

// overdue reports whether a committee has been passed over too often. The lower
// bound applies only if none of its members is locked, which keeps
// claims from forming chains. The higher one prevents starvation.
func (m *Member) overdue(s *Committee) bool {
	bound := 2 * uint32(len(m.Offered))
	return s.Passed >= bound && m.counts(s) && m.eligible(s) && (s.Passed >= 4*bound || !m.anyLocked(s))
}

func (m *Member) wantsToken() bool {
	return (m.Config.Policy == CommitteeFair || m.waiting() && m.Starved >= starving) &&
		slices.ContainsFunc(m.Offered, m.eligible)
}

// pick returns the committee to claim, or nil.
func (m *Member) pick(token bool) *Committee {
	if overdue := m.queue(m.overdue); len(overdue) > 0 {
		return overdue[0]
	}
	if !token {
		return nil
	}
	committees := m.queue(m.eligible)
	switch {
	case len(committees) == 0:
		return nil
	case m.Config.Policy != MemberFair:
		return committees[0]
	}
	// Prefer the smallest committee, but try the others before claiming one a second time.
	untried := slices.DeleteFunc(slices.Clone(committees), func(s *Committee) bool { return s.Tried })
	if len(untried) == 0 {
		m.forgetTries()
		untried = committees
	}
	return slices.MinFunc(untried, func(a, b *Committee) int { return len(a.Members) - len(b.Members) })
}

// steer drops a void claim, moves the token, makes a claim, and finds the lock.
func (m *Member) steer() {
	if s := m.Committee(m.Claim.Key); s == nil || !slices.Contains(m.Offered, s) || !m.eligible(s) {
		m.Claim = Claim{}
	}
	m.Clock = max(m.Clock, m.Claim.Age)
	if token := m.Config.Policy != LocalFair && m.circulate(); m.waiting() && m.Claim.Key == "" {
		if s := m.pick(token); s != nil {
			m.Clock++
			m.Claim, m.Used, s.Tried = Claim{s.Key, m.Clock}, true, true
			m.requeue(s)
		}
	}

	oldest, by := m.Claim, m.Name
	for _, p := range m.Peers {
		c := p.Link.In.Claim
		if c.Key != "" && !p.Suspected && p.Offers.Has(c.Key) &&
			(oldest.Key == "" || c.Age < oldest.Age || c.Age == oldest.Age && p.Name > by) {
			oldest, by = c, p.Name
		}
	}
	if m.Lock != "" && m.Lock != oldest.Key && m.waiting() {
		m.passOver(m.eligible)
	}
	m.Lock = oldest.Key
}

func (m *Member) requeue(s *Committee) {
	m.Served++
	s.Served, s.Passed = m.Served, 0
}

func (m *Member) passOver(missed func(*Committee) bool) {
	for _, s := range m.Offered {
		if m.counts(s) && s.Passed < 1<<30 && missed(s) {
			s.Passed++
		}
	}
}

func (m *Member) forgetTries() {
	for _, s := range m.Offered {
		s.Tried = false
	}
}

func (m *Member) tickClaims() {
	if m.waiting() && m.Starved < starving && slices.ContainsFunc(m.Offered, m.eligible) {
		m.Starved++
	}
	m.passOver(func(s *Committee) bool {
		if s.wide { // its hub does not see the others meet elsewhere, so it counts time
			return m.At.Key != s.Key && m.keen(s) && (!m.anyLocked(s) || m.Now%m.Config.Lease == 0)
		}
		return m.ready(s) && !m.anyLocked(s)
	})
}

// met ends the claim if this meeting is what the policy promised. The token goes on now and not
// when the member leaves, since a job may take hours.
func (m *Member) met(s *Committee) {
	if claimed := m.Committee(m.Claim.Key); claimed == nil || claimed == s || m.Config.Policy <= MemberFair && !m.counts(claimed) {
		m.Claim = Claim{}
	}
	m.passOver(m.eligible)
	m.requeue(s)
	m.forgetTries()
	m.Starved = 0
}
