package sim

import "container/heap"

// timers lists members by when to wake them. Only distinct times are ordered, so a
// timer costs no more among many members than among few.
type timers struct {
	times earliest
	due   map[Rounds]*[]member
	spare []*[]member
}

func (t *timers) add(at Rounds, p member) {
	list := t.due[at]
	if list == nil {
		if n := len(t.spare); n > 0 {
			list, t.spare = t.spare[n-1], t.spare[:n-1]
		} else {
			list = new([]member)
		}
		*list, t.due[at] = (*list)[:0], list
		heap.Push(&t.times, at)
	}
	*list = append(*list, p)
}

// next returns the earliest time, or endless.
func (t *timers) next() Rounds {
	if len(t.times) == 0 {
		return endless
	}
	return t.times[0]
}

// take removes and returns the members that are due now, valid until the next add.
func (t *timers) take(now Rounds) []member {
	if t.next() != now {
		return nil
	}
	list := t.due[now]
	heap.Pop(&t.times)
	delete(t.due, now)
	t.spare = append(t.spare, list)
	return *list
}

// earliest is a [heap.Interface].
type earliest []Rounds

func (e earliest) Len() int           { return len(e) }
func (e earliest) Less(i, j int) bool { return e[i] < e[j] }
func (e earliest) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *earliest) Push(at any)       { *e = append(*e, at.(Rounds)) }

func (e *earliest) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
