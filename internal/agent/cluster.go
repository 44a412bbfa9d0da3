package agent

import "errors"

func (a *Agent) serveCluster() (clean bool) {
	a.stop(errors.New("package cluster cannot be joined yet"))
	return true
}
