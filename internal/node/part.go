package node

import "github.com/convene-go/convene/internal/result"

// Part is a local member's part in an attempt that it has begun. It outlives a reload.
type Part struct {
	node   *Node
	record result.Record
}

// Begin is [Core.Begin], and returns once the record is stored.
func (n *Node) Begin(k result.Key, number int, members []string) (*Part, error) {
	p := &Part{node: n}
	if err := n.input(func(c *Core) { p.record = c.Begin(k, number, members) }).wait(); err != nil {
		n.input(func(c *Core) { c.Ledger.Release(k) })
		return nil, err
	}
	return p, nil
}

// End is [Core.End], and returns once the result is stored.
func (p *Part) End(own result.Result) error {
	return p.node.input(func(c *Core) { c.End(&p.record, own) }).wait()
}

// Conclude is [Core.Conclude], and returns once the conclusion is stored. It must be called
// once, also after an error from End.
func (p *Part) Conclude(conclusion result.Outcome) error {
	var changed bool
	stored := p.node.input(func(c *Core) { changed = c.Conclude(&p.record, conclusion) })
	if !changed {
		return nil
	}
	return stored.wait()
}
