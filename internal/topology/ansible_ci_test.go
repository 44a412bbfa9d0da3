//go:build ci

package topology

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

// TestCIAnsibleAgrees holds the table of inventories to the real tool, which connects to nothing.
func TestCIAnsibleAgrees(t *testing.T) {
	for _, c := range ansibleRead {
		file := filepath.Join(t.TempDir(), "inventory")
		if err := os.WriteFile(file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		command := exec.Command("ansible-inventory", "-i", file, "--list")
		command.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+t.TempDir(), "ANSIBLE_INVENTORY_ENABLED=ini", "ANSIBLE_INVENTORY_UNPARSED_FAILED=true")
		out, err := command.Output()
		if err != nil {
			t.Fatalf("%q: %v", c.text, err)
		}
		var groups map[string]struct{ Hosts, Children []string }
		if err := json.Unmarshal(out, &groups); err != nil {
			t.Fatal(err)
		}
		var below func(string) []string
		below = func(name string) []string {
			hosts := slices.Clone(groups[name].Hosts)
			for _, child := range groups[name].Children {
				hosts = append(hosts, below(child)...)
			}
			slices.SortFunc(hosts, hypergraph.CompareNames)
			return slices.Compact(hosts)
		}
		var sets []Set
		for _, name := range slices.SortedFunc(maps.Keys(groups), hypergraph.CompareNames) {
			if hosts := below(name); len(hosts) > 0 && name != "all" && name != "ungrouped" {
				sets = append(sets, Set{name, hosts})
			}
		}
		hosts := slices.SortedFunc(strings.FieldsSeq(c.hosts), hypergraph.CompareNames)
		if !slices.Equal(below("all"), hosts) || ansibleSummary(sets) != c.groups {
			t.Errorf("%q: Ansible has %v and %s", c.text, below("all"), ansibleSummary(sets))
		}
	}
}
