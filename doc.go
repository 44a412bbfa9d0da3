// Package convene is an n-party rendezvous with choice.
//
// Members belong to overlapping committees. A member calls [Member.Meet] and
// blocks until one of its committees convenes, which happens only when all the
// members of that committee are calling. No member is ever in two meetings, and
// there is no coordinator.
//
//	g, err := hypergraph.FromLists([][]string{{"a", "b"}, {"b", "c", "d"}})
//	hall, err := convene.New[int](g, convene.WithPolicy(convene.CommitteeFair))
//	defer hall.Close()
//
//	b, err := hall.Member("b")
//	defer b.Close()
//
//	m, err := b.Meet(ctx, 42) // with a, or with c and d
//	fmt.Println(m.Members(), m.Values())
//	err = m.Leave(ctx)
//
// A [Hall] serves members in one process. Package cluster gives the same [Member]
// across machines.
//
// The algorithms are CC1, CC2 and CC3 of Bonakdarpour, Devismes and Petit,
// "Snap-Stabilizing Committee Coordination" (IPDPS 2011), one for each [Policy]
// of a Hall.
package convene
