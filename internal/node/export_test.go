package node

// CloseJournal makes every later write fail.
func (n *Node) CloseJournal() error { return n.journal.Close() }

// Crash ends the node without a word or a write.
func (n *Node) Crash() error {
	n.hangUp()
	err := n.journal.Close()
	n.input(func(*Core) { n.closing = true })
	<-n.stopped
	return err
}
