package topology

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const etcStores = "192.0.2.11 store1\n192.0.2.12\tstore2 s2 # spare\n"

var etcRead = []struct{ text, hosts, note, warning string }{
	{"127.0.0.1 localhost\n::1 localhost ip6-localhost\n" + etcStores, "store1 store2", "left out 2 lines", ""},
	{"$ cat /etc/hosts\n```\n# ours\n\n" + etcStores + "127.0.0.1 localhost  \n```\nConnection to a closed.", "store1 store2", "left out 1 line", ""},
	{"127.0.0.1 localhost\n127.0.1.1 head\n::1 ip6-localhost ip6-loopback head\nfe00::0 ip6-localnet\nff00::0 ip6-mcastprefix\nff02::1 ip6-allnodes\nfe00::2 ip6-allrouters\n" + etcStores,
		"store1 store2", "left out 7 lines", "left out head, for"},
	{"127.0.0.1 localhost head\n" + etcStores, "store1 store2", "left out 1 line", "left out head, for"},
	{"127.0.0.1 localhost\n127.0.1.1 s2.example.org S2\n" + etcStores, "store1 store2", "left out 2 lines", ""},
	{"127.0.0.1 localhost.localdomain localhost4 localhost4.localdomain4\n255.255.255.255 broadcasthost\nfe80::1%lo0 localhost\n0.0.0.0 ads.example.org\n:: ads.example.org\n" + etcStores,
		"store1 store2", "left out 5 lines", ""},
	{"::1 localhost\n2001:db8::1 b.example.org b\nfe80::2%eth0 3a\n192.0.2.1 b.example.org", "b.example.org 3a b.example.org", "left out 1 line", ""},
}

var etcRefused = []struct{ text, want string }{
	{etcStores + "192.0.2.13", `line 3: "192.0.2.13" is not an address and then names`},
	{etcStores + "store3 192.0.2.13", "line 3: "},
	{etcStores + "192.0.2.256 store3", "line 3: "},
	{etcStores + "192.0.2.13 store3 192.0.2.14 store4", "line 3: "},
	{"192.0.2.1 " + strings.Repeat("a", 513), "is not a name"},
	{"127.0.0.1 localhost\n127.0.1.1 head", "it has only loopback"},
}

var etcOthers = []string{
	"", "192.0.2.1", "192.0.2.1 # a", "192.0.2.1 slots=4", "192.0.2.1 4", "192.0.2.1 4 all.q@x UNDEFINED", "192.0.2.1 // spare", "192.0.2.1, login",
	"192.0.2.1 , login", "192.0.2.1 192.0.2.2", "192.0.2.1 2001:db8::a", "192.0.2.1 n[1-2]", "# 127.0.0.1 localhost\na", "a\n127.0.0.1 localhost",
}

func TestEtcHostsGivesCanonicalNames(t *testing.T) {
	begins := func(got []string, want string) bool {
		return slices.EqualFunc(got, slices.DeleteFunc([]string{want}, func(s string) bool { return s == "" }), strings.HasPrefix)
	}
	for _, c := range etcRead {
		for _, ofHosts := range []bool{false, true} {
			got, err := etcHosts(File{Text: c.text, OfHosts: ofHosts})
			if got == nil || strings.Join(got.Hosts, " ") != c.hosts || !begins(got.Notes, c.note) || !begins(got.Warnings, c.warning) {
				t.Errorf("%q: got %v, %v", c.text, got, err)
			}
		}
	}
}

func TestABadEtcHostsIsRefused(t *testing.T) {
	for _, c := range etcRefused {
		if got, err := etcHosts(File{Text: c.text, OfHosts: true}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q: got %v, %v; want %q", c.text, got, err, c.want)
		}
	}
}

func TestOtherTextIsNotEtcHosts(t *testing.T) {
	for _, text := range etcOthers {
		if got, err := etcHosts(File{Text: text, OfHosts: true}); got != nil || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{etcStores, "192.0.2.1 localhost", "127.0.0.1 localhost\n192.0.2.1 a\na b"} {
		if got, err := etcHosts(File{Text: text}); got != nil || err != nil {
			t.Errorf("%q may be committees: got %v, %v", text, got, err)
		}
		if got, err := etcHosts(File{Text: text, OfHosts: true}); got == nil && err == nil {
			t.Errorf("%q is passed over", text)
		}
	}
}

func TestTheHeadMayEndInsideALine(t *testing.T) {
	for shift := range 12 {
		text := "::1 localhost" + strings.Repeat(" ", shift) + "\n" + strings.Repeat("192.0.2.1 a\n", 22_000)
		if got, err := etcHosts(File{Text: text}); got == nil {
			t.Errorf("shifted by %d: got nothing, %v", shift, err)
		}
	}
}
