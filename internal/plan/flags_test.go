package plan

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFlagsAndListedMembersAreRemembered(t *testing.T) {
	const text = work + "members: {command: echo a b}\ncommittees: {combinations: 2}\ncluster: {servers: a}\n"
	for _, c := range []struct {
		keys     string
		flags    Flags
		rosters  string
		via      Command
		ofAgents bool
	}{
		{"", Flags{}, "a,b", nil, true},
		{"via: ssh", Flags{}, "a,b", Command{ViaSSH}, false},
		{"via: ssh", Flags{HasVia: true}, "a,b", nil, true},
		{"via: ssh", Flags{HasVia: true, Via: "srun"}, "a,b", Command{ViaSrun}, false},
		{"", Flags{Members: []string{"n[1-2]"}}, "n1,n2", nil, false},
		{"via: ssh\nfiles: x", Flags{Agent: true, Members: []string{"0", "1"}}, "0,1", nil, true},
	} {
		path := filepath.Join(t.TempDir(), "plan.yaml")
		must(t, os.WriteFile(path, []byte(text+c.keys), 0o600))
		p, err := LoadWith(path, c.flags)
		must(t, err)
		must(t, p.Store(p.StateDir))
		reloaded, err := p.Reload()
		must(t, err)
		same(t, "a reload of the same", reloaded, p)
		recalled, err := Recall(path, "")
		must(t, err)
		stored, err := Stored(path, "")
		must(t, err)
		for _, got := range []*Plan{p, recalled, stored} {
			same(t, "rosters", rosters(got), c.rosters)
			same(t, "via", got.Via, c.via)
			same(t, "files", got.Files, nil)
			same(t, "of agents", got.OfAgents(), c.ofAgents)
		}
	}
}
