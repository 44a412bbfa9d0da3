//go:build ci && linux

package fleettest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/convene-go/convene/internal/testkit/jobtest"
	"github.com/convene-go/convene/internal/testkit/proctest"
)

const (
	lease      = 1500 * time.Millisecond
	stopWithin = 2 * time.Second
	hold       = (2*lease + stopWithin) * 5 / 4
)

// A trouble is a kind of fault. It strikes, and returns how to heal, or nil if
// it found nothing to strike.
type trouble struct {
	name    string
	victims []int // by index
	strike  func(*storm, fault) (heal func())
}

var (
	serverHosts = []int{0, 1, 2}
	plainHosts  = []int{3, 4, 5, 6, 7}
	allHosts    = slices.Concat(serverHosts, plainHosts)
)

var troubles = []trouble{
	{"agent killed", plainHosts, (*storm).kill},
	{"agent frozen", plainHosts, (*storm).freeze},
	{"server killed", serverHosts, (*storm).kill},
	{"server frozen", serverHosts, (*storm).freeze},
	{"supervisor killed", allHosts, (*storm).killSupervisor},
	{"supervisor frozen", allHosts, (*storm).freezeSupervisor},
	{"agent interrupted", allHosts, (*storm).interrupt},
	{"two-way partition", allHosts, (*storm).partition},
	{"one-way partition", allHosts, (*storm).cutOneWay},
	{"packet loss", allHosts, (*storm).losePackets},
}

// fault is one entry of a schedule.
type fault struct {
	trouble
	number  int
	victim  int
	lasts   time.Duration
	side    []int // in a partition, the victim and who stays with it
	deaf    bool  // in a one-way partition, that side can send but not receive
	percent int   // of packets lost
	reload  bool  // the victim is reading its plan again as the fault strikes
}

// schedule draws faults. Each run of len(troubles) has every kind once.
func schedule(seed uint64, n int) (faults []fault) {
	r := rand.New(rand.NewPCG(seed, 0))
	for len(faults) < n {
		for _, i := range r.Perm(len(troubles)) {
			f := fault{trouble: troubles[i], number: len(faults) + 1, deaf: r.IntN(2) == 0, percent: 10 + r.IntN(50), reload: r.IntN(4) == 0}
			f.victim = f.victims[r.IntN(len(f.victims))]
			// From a hiccup to well beyond the time at which partners give up.
			f.lasts = time.Duration(r.Int64N(int64(3 * lease)))
			f.side = []int{f.victim}
			for _, other := range r.Perm(len(allHosts))[:r.IntN(4)] {
				if other != f.victim {
					f.side = append(f.side, other)
				}
			}
			faults = append(faults, f)
		}
	}
	return faults[:n]
}

// storm is a lab's agents under faults.
type storm struct {
	*lab
	beats *jobtest.Beats

	// A host is the victim of one fault at a time, since an agent and its
	// supervisor must not fail together. Its lock guards its agent too.
	turns  []sync.Mutex
	agents []*proctest.Process

	mu     sync.Mutex
	struck map[string]int // by trouble
	inJobs int            // faults whose victim had a job
	memory float64
}

// rage deals out the faults, and returns when the last has healed.
func (s *storm) rage(faults []fault) { jobtest.Deal(len(faults), func(i int) { s.deal(faults[i]) }) }

func (s *storm) deal(f fault) {
	s.turns[f.victim].Lock()
	defer s.turns[f.victim].Unlock()
	name, agent := s.hosts[f.victim].name, s.agents[f.victim]
	// A fault tells most in the middle of a meeting.
	inJob := proctest.Eventually(hold, func() bool { return s.beats.Working(name) || agent.Gone() })
	if agent.Gone() {
		return
	}
	s.noteMemory(agent)
	if f.reload && inJob {
		agent.Signal(syscall.SIGHUP)
	}
	began := time.Now()
	heal := f.strike(s, f)
	if heal == nil {
		return
	}
	time.Sleep(f.lasts)
	heal()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.struck[f.name]++
	if inJob {
		s.inJobs++
	}
	s.Write("faults", s.Read("faults")+fmt.Sprintf("%s %d: %s on %s for %v; side %v, deaf %v, loss %d%%\n",
		began.Format("15:04:05.000"), f.number, f.name, name, f.lasts.Round(time.Millisecond), f.side, f.deaf, f.percent))
}

func (s *storm) noteMemory(agent *proctest.Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.memory = max(s.memory, peakMemory(agent))
}

func (s *storm) kill(f fault) (heal func()) {
	if agent := s.agents[f.victim]; !agent.Signal(syscall.SIGKILL) || agent.Wait() != -1 {
		return nil
	}
	return func() { s.restart(f.victim) }
}

// interrupt is an orderly end, after which the next agent may skip the hold.
func (s *storm) interrupt(f fault) (heal func()) {
	if agent := s.agents[f.victim]; !agent.Signal(syscall.SIGINT) || agent.Wait() == 0 {
		return nil
	}
	return func() { s.restart(f.victim) }
}

// restart returns when the new agent is ready for signals.
func (s *storm) restart(i int) {
	const started = `"msg":"started"`
	earlier := strings.Count(s.agents[i].Log(), started)
	agent := s.hosts[i].convene("agent", "--log-format", "json")
	proctest.Eventually(proctest.Patience, func() bool { return strings.Count(agent.Log(), started) > earlier || agent.Gone() })
	s.agents[i] = agent
}

func (s *storm) freeze(f fault) (heal func()) {
	agent := s.agents[f.victim]
	if !agent.Signal(syscall.SIGSTOP) {
		return nil
	}
	return func() { agent.Signal(syscall.SIGCONT) }
}

func (s *storm) killSupervisor(f fault) (heal func()) {
	supervisor := s.supervisor(f.victim)
	if supervisor == nil || supervisor.Kill() != nil {
		return nil
	}
	return func() { time.Sleep(stopWithin - f.lasts) } // the agent is spared while it cleans up
}

func (s *storm) freezeSupervisor(f fault) (heal func()) {
	supervisor := s.supervisor(f.victim)
	if supervisor == nil || supervisor.Signal(syscall.SIGSTOP) != nil {
		return nil
	}
	return func() { _ = supervisor.Signal(syscall.SIGCONT) } // it may have been replaced
}

// supervisor returns an agent's one child, or nil if the agent has ended. After
// a supervisor's death, there may be none until the next job.
func (s *storm) supervisor(i int) (p *os.Process) {
	agent := s.agents[i]
	proctest.Eventually(proctest.Patience, func() bool {
		if child := childOf(agent.PID()); child != 0 {
			p, _ = os.FindProcess(child)
		}
		return p != nil || agent.Gone()
	})
	return p
}

func childOf(pid int) (child int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		if _, err := fmt.Sscan(string(text), &child); err == nil {
			return child
		}
	}
	return 0
}

func (s *storm) partition(f fault) (heal func()) {
	side, rest := s.sides(f.side)
	return s.drop(f, between(side, rest), between(rest, side))
}

func (s *storm) cutOneWay(f fault) (heal func()) {
	from, to := s.sides(f.side)
	if f.deaf {
		from, to = to, from
	}
	return s.drop(f, between(from, to))
}

func (s *storm) losePackets(f fault) (heal func()) {
	victim, rest := s.sides(f.side[:1])
	some := fmt.Sprintf(" numgen random mod 100 < %d", f.percent)
	return s.drop(f, between(victim, rest)+some, between(rest, victim)+some)
}

// sides returns the addresses of some hosts, and those of the others.
func (s *storm) sides(some []int) (side, rest []string) {
	for i, h := range s.hosts {
		if slices.Contains(some, i) {
			side = append(side, h.address)
		} else {
			rest = append(rest, h.address)
		}
	}
	return side, rest
}

func between(from, to []string) string {
	return fmt.Sprintf("ip saddr { %s } ip daddr { %s }", strings.Join(from, ", "), strings.Join(to, ", "))
}

// drop has the switch lose the packets that match, so that no sender is told.
func (s *storm) drop(f fault, matches ...string) (heal func()) {
	table := fmt.Sprint("table bridge fault", f.number)
	s.Must(s.hub.Shell(`nft "$1 { chain lose { type filter hook forward priority 0; $2 drop; }; }"`, table, strings.Join(matches, " drop; ")))
	return func() { s.Must(s.hub.Shell("nft delete $1", table)) }
}
