package spec

// Resume starts the history in the middle of meeting id of c, which only the
// given members have yet to leave. None of them is done until [Monitor.Done] says so.
func (m *Monitor) Resume(c committee, id uint64, present []member) {
	now := &meeting{committee: c, id: id, talking: len(present), present: len(present)}
	for _, p := range present {
		m.members[p] = status{in: now}
	}
}
