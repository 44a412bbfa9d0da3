//go:build ci && linux

package fleettest

import (
	"slices"
	"strings"
	"testing"
)

func TestCIAgentsRetestAndAgreeOnTheBadHost(t *testing.T) {
	t.Parallel()
	l := newLab(t, 8)
	l.deploy("plan.yaml", `
members: node[01-08]
committees: {permutations: 2, per_member: 1}
run_on: first
command: case $CONVENE_MEMBERS in *node06*) echo x=10 ;; *) echo x=100 ;; esac > "$CONVENE_RESULT"
expect: {x: ">= 90% of median"}
retest: 2`+cluster)
	for i, agent := range l.agents() {
		agent.Wait()
		summary := strings.Join(strings.Fields(agent.Output()), "")
		if knows := strings.Contains(summary, `"bad":["node06"],"unknown":[]`); knows != (i < servers) || !strings.Contains(summary, `"skipped":0`) || strings.Contains(agent.Log(), "plans differ") {
			t.Errorf("%s ends with %s\n%s", l.hosts[i].name, summary, agent.Log())
		}
	}
	if r := l.hosts[1].reportWith(1); !slices.Equal(r.Verdicts.Bad, []string{"node06"}) || len(r.Verdicts.Good) != 7 || len(r.Committees) != 7 {
		t.Errorf("the verdicts are %+v, after %d committees", r.Verdicts, len(r.Committees))
	}
}
