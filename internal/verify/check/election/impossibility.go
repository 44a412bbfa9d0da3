package election

import (
	"context"
	"slices"
)

// problem asks for a rule by which each of n processes decides, from the smaller
// elections that it won, whether it is elected. Election j is among everybody but
// j, and any of them may win it.
//
// There is one unknown for each process and view, the set of elections that it won.
type problem struct {
	n, unknowns int
	outcomes    [][]int // for each combination of winners, the unknown that each process consults
	consultedIn [][]int // for each unknown, the outcomes
}

// decision is the value of an unknown.
type decision uint8

const (
	open decision = iota
	no
	yes
)

func newProblem(n int) *problem {
	p := &problem{n: n, unknowns: n << (n - 1)}
	p.consultedIn = make([][]int, p.unknowns)
	consulted := make([]int, n)
	for i := range consulted {
		consulted[i] = i << (n - 1)
	}
	var chooseWinner func(j int)
	chooseWinner = func(j int) {
		if j == n {
			for _, u := range consulted {
				p.consultedIn[u] = append(p.consultedIn[u], len(p.outcomes))
			}
			p.outcomes = append(p.outcomes, slices.Clone(consulted))
			return
		}
		for i := range n {
			bit := 1 << j // in i's view, which has none for election i
			if j > i {
				bit >>= 1
			}
			if i != j {
				consulted[i] += bit
				chooseWinner(j + 1)
				consulted[i] -= bit
			}
		}
	}
	chooseWinner(0)
	return p
}

// solve returns a rule that elects exactly one in every outcome, and each of the
// first mustWin processes in some, or nil if there is none.
func (p *problem) solve(ctx context.Context, mustWin int) ([]decision, error) {
	var try func(rule []decision) []decision
	try = func(rule []decision) []decision {
		for own := range slices.Chunk(rule[:mustWin<<(p.n-1)], 1<<(p.n-1)) {
			if !slices.Contains(own, yes) && !slices.Contains(own, open) {
				return nil
			}
		}
		u := slices.Index(rule, open)
		if u < 0 {
			return rule
		}
		for _, d := range []decision{yes, no} {
			if next := slices.Clone(rule); ctx.Err() == nil && p.settle(next, u, d) {
				if solved := try(next); solved != nil {
					return solved
				}
			}
		}
		return nil
	}
	rule := try(make([]decision, p.unknowns))
	return rule, context.Cause(ctx)
}

// settle sets an unknown and all that this forces, or reports a contradiction.
func (p *problem) settle(rule []decision, u int, d decision) bool {
	rule[u] = d
	for queue := []int{u}; len(queue) > 0; queue = queue[1:] {
		for _, outcome := range p.consultedIn[queue[0]] {
			var count [yes + 1]int
			for _, v := range p.outcomes[outcome] {
				count[rule[v]]++
			}
			forced := no
			switch {
			case count[yes] > 1 || count[no] == p.n:
				return false
			case count[yes] == 0 && count[open] == 1:
				forced = yes
			case count[yes] == 0:
				continue
			}
			for _, v := range p.outcomes[outcome] {
				if rule[v] == open {
					rule[v], queue = forced, append(queue, v)
				}
			}
		}
	}
	return true
}
