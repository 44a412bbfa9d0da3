//go:build ci && linux

package viatest

import (
	"slices"
	"strings"
	"syscall"

	"github.com/convene-go/convene/internal/testkit/hostlab"
)

func (s *storm) killConvene(h *hostlab.Host) (heal func()) {
	s.turn.Lock()
	if kill(coordinators)(s, h) == nil {
		s.turn.Unlock()
		return nil
	}
	s.run.Wait()
	return func() { s.start(); s.coordinator(); s.turn.Unlock() }
}

func (s *storm) freezeConvene(h *hostlab.Host) (heal func()) {
	s.turn.Lock()
	thaw := freeze(coordinators)(s, h)
	if thaw == nil {
		s.turn.Unlock()
		return nil
	}
	return func() { thaw(); s.turn.Unlock() }
}

// killListener takes the sessions too, or nobody would miss it.
func (s *storm) killListener(h *hostlab.Host) (heal func()) {
	if kill(listeners)(s, h) == nil {
		return nil
	}
	kill(on(hostlab.Named("sshd")))(s, h)
	return func() { s.Must(h.RestartSSHD()) }
}

// freezeListener makes convene connect to a host that accepts and then says nothing.
func (s *storm) freezeListener(h *hostlab.Host) (heal func()) {
	heal = freeze(listeners)(s, h)
	kill(on(hostlab.Named("sshd")))(s, h)
	return heal
}

func (s *storm) cut(h *hostlab.Host) (heal func()) {
	s.Must(s.Cut(h.Name))
	return func() { s.Must(s.Mend(h.Name)) }
}

// A target picks the processes that a fault of a host strikes.
type target func(*storm, *hostlab.Host) []hostlab.Process

func on(is hostlab.Kind) target {
	return func(_ *storm, h *hostlab.Host) []hostlab.Process { return h.Find(is) }
}

func coordinators(s *storm, _ *hostlab.Host) []hostlab.Process {
	return s.Login.Find(hostlab.Named("convene"))
}

func clients(s *storm, h *hostlab.Host) []hostlab.Process {
	return s.Login.Find(func(p hostlab.Process) bool { return p.Name == "ssh" && slices.Contains(p.Args, h.Name) })
}

func listeners(_ *storm, h *hostlab.Host) []hostlab.Process {
	return slices.DeleteFunc(h.Processes(), func(p hostlab.Process) bool { return !p.IsListener() })
}

var isSupervisor = hostlab.Named("job-supervisor")

func isRelay(p hostlab.Process) bool {
	return len(p.Args) > 1 && strings.HasPrefix(p.Args[1], "--relay-jobs") && !isSupervisor(p)
}

// signal returns those of some processes that it has reached.
func signal(processes []hostlab.Process, sig syscall.Signal) []hostlab.Process {
	return slices.DeleteFunc(processes, func(p hostlab.Process) bool { return !p.Signal(sig) })
}

func kill(pick target) strike {
	return func(s *storm, h *hostlab.Host) func() {
		if len(signal(pick(s, h), syscall.SIGKILL)) == 0 {
			return nil
		}
		return func() {}
	}
}

func freeze(pick target) strike {
	return func(s *storm, h *hostlab.Host) func() {
		frozen := signal(pick(s, h), syscall.SIGSTOP)
		if len(frozen) == 0 {
			return nil
		}
		return func() { signal(frozen, syscall.SIGCONT) } // they may have been replaced
	}
}
