package agent

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/convene-go/convene/internal/plan"
)

func TestAMachineServesTheMembersThatThePlanPlacesOnIt(t *testing.T) {
	p, err := plan.Parse("/plans/plan.yaml", []byte(`
committees:
  list: [[node1, node10, NODE2.example.org], [192.0.2.7, "2001:DB8::7"], [osd1, osd2, osd3]]
command: x
hosts: {store: [osd1, osd2], node1: [osd3]}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, address string
		want          []string
	}{
		{"node1", "192.0.2.1", []string{"node1", "osd3"}},
		{"node1.example.org", "192.0.2.1", []string{"node1", "osd3"}},
		{"node2", "192.0.2.1", []string{"NODE2.example.org"}},
		{"node2.example.net", "192.0.2.1", nil},
		{"store", "192.0.2.7", []string{"192.0.2.7", "osd1", "osd2"}},
		{"192", "2001:db8::7", []string{"2001:DB8::7"}},
		{"osd1", "192.0.2.1", nil},
	} {
		m := machine{c.name, []netip.Addr{netip.MustParseAddr(c.address)}}
		if got := m.share(p).members; !slices.Equal(got, c.want) {
			t.Errorf("%s at %s serves %q, want %q", c.name, c.address, got, c.want)
		}
	}
}
