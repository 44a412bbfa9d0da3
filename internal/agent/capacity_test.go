package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/plan"
)

func TestACommitteeIsRefusedOnlyBeyondWhatItsMeetingsCanCarry(t *testing.T) {
	for _, c := range []struct {
		members   int
		settings  string
		networked bool
		refusal   string
	}{
		{800, "", true, ""},
		{801, "", true, "has 801 members, and the limit is 800 under agents"},
		{800, "every: 1d", false, ""},
		{801, "every: 1d", false, "has 801 members, and the limit is 800 under the policy local-fair"},
		{5000, "every: 1d\npolicy: committee-fair", false, ""},
	} {
		p, err := plan.Parse("/plans/p.yaml", fmt.Appendf(nil, "committees: {list: ['n[1-%d]']}\ncommand: x\n%s", c.members, c.settings))
		if err != nil {
			t.Fatal(err)
		}
		if err := fits(p, share{}, c.networked); (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
