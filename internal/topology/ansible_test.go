package topology

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

// ansibleRead has what Ansible makes of each inventory. TestCIAnsibleAgrees checks that.
var ansibleRead = []struct{ text, hosts, groups string }{
	{"[web]\nweb1\nweb2\n\n[db]\ndb1\n", "web1 web2 db1", "db=db1 web=web1,web2"},
	{"[web]\nweb[01:03].example.org", "web01.example.org web02.example.org web03.example.org", "web=web01.example.org,web02.example.org,web03.example.org"},
	{"z\n; a\n[b] # c\n  y  \n#x\nz#1\n[a:hosts]\ny\n[none]\n[all]\nw\n[ungrouped]\nv", "z y w v", "a=y b=y,z"},
	{"[top:children]\nmid # c\nb\nnone\n[mid:vars]\nk = a b\n[mid:children]\na\nb\n[a]\n1\n[b]\n2\n[none]\n[top]\n3\n[all:children]\ntop\nungrouped", "1 2 3", "a=1 b=2 mid=1,2 top=1,2,3"},
	{"[all:vars]\nansible_user='x\nj={\"a\": 1}\n[a:vars]\nk=[1]\n[a]\nx\n[b]\ny\n[a]\nz", "x y z", "a=x,z b=y"},
	{`[a]` + "\n" + `x k="a # b" l='c "d' m=e\ f n="g\"h" o= # it's` + "\n'y'\tk=[1]", "x y", "a=x,y"},
	{"[a]\nx:22\n192.0.2.1:22\n[2001:db8::1]:22\n2001:db8::2\n[y]:22\nn[1:2]:22\n[2001:db8::[a:b]]:22\nme@z", "x 192.0.2.1 2001:db8::1 2001:db8::2 y n1 n2 2001:db8::a 2001:db8::b me@z",
		"a=192.0.2.1,2001:db8::1,2001:db8::2,2001:db8::a,2001:db8::b,me@z,n1,n2,x,y"},
	{"a[1:9:4]\nb[a:e:2]\nc[:2]\nd[9:10]\ne[098:100]\nf[z:B]\ng[1:02]", "a1 a5 a9 ba bc be c0 c1 c2 d9 d10 e098 e099 e100 fz fA fB g1 g2", ""},
	{"login\nr[1:2]n[a:b][1:2] k=v\n[1:2].example.org", "login r1na1 r1na2 r1nb1 r1nb2 r2na1 r2na2 r2nb1 r2nb2 1.example.org 2.example.org", ""},
	{"x\ny k='#' ansible_host=192.0.2.1", "x y", ""},
	{"[3]\nx\n[10g]\ny\n[eu-west.1]\nz\n[größe]\nü", "x y z ü", "3=x 10g=y eu-west.1=z größe=ü"},
}

var ansibleRefused = []struct{ text, want string }{
	// Ansible refuses these too.
	{"[a:children]\nb\n[c]\nx", `line 2: the group "b" has no section`},
	{"[a]\nx\n[b:vars]\nk=v", `line 3: the group "b" has no section`},
	{"[a:children]\nb\n[b:children]\na\n[a]\nx", `line 4: this makes the group "a" a child of itself`},
	{"[a]\nx\n[a:children]\na", "line 4: this makes"},
	{"[a]\nx\n[a:children]\nall", `line 4: the implicit group "all"`},
	{"[a:children]\nb c", `line 2: "b c" is not a group's name`},
	{"[a]\nx\n[a:vars]\ny", `line 4: "y" is not KEY=VALUE`},
	{"[a]\nx\n[a:child]\ny", `line 3: "[a:child]" is not a section`},
	{"[a]\nx\n[b c]", "line 3: \"[b c]\" is not a section"},
	{"[a]\n[2001:db8::1]\nx", "line 2: "},
	{"[a] ; one\nx", `line 1: ";" follows a host`},
	{"[a]\nx y", `line 2: "y" follows a host`},
	{"Our hosts\n[a]\nx", `line 1: "hosts" follows a host`},
	{"[a]\nx ansible_host = y", `line 2: "ansible_host" follows a host`},
	{"x ansible_user='me", "ends inside quotation marks"},
	{"[a]\nx:", "is not a host"},
	{"[a]\n''", "is not a name"},
	{"[a]\nx[01-03]", "web[01:50]"},
	{"[a]\nx[1:]", "is not a host"},
	{"x[01:100]", "padded differently"},
	{"x[1:3:0]", "the step is 0"},
	{"x[c:a]", "runs backwards"},
	{"[global]\nmon host = 192.0.2.1", `line 2: "mon host = 192.0.2.1" is a setting and no host`},
	{"[remote \"origin\"]\n\turl = https://example.org/a", "line 2: \"url = https://example.org/a\" is a setting"},
	{"[[servers]]\nname = \"a\"", "line 2: \"name = \\\"a\\\"\" is a setting"},
	{"title = \"it's\"\n[servers.a]\nport = 1", "line 1: "},
	{"[paths]\nhome: /srv", "is a setting"},
	{"[defaults]\ninventory = hosts", "a line of awk"},

	// Ansible takes these, though they are mistakes or have two readings.
	{"[Unit]\nAfter=network.target", "line 2: \"After=network.target\" is a setting"},
	{"[mysqld]\nskip-networking\nport=3306", "line 3: "},
	{"[a]\nx\nansible_user=me", "belongs under [GROUP:vars]"},
	{"[a]\nflags = ansible_user=me", "is a setting"},
	{"[a]\nx,y", "is not a host"},
	{"[a]\nx:ssh", "is not a host"},
	{"[a]\nx\x01", "is not a name"},
	{"x[3:1]", "runs backwards"},
	{"[a]\nx[5:1:-1]", "is not a host"},
	{"x\n[a:children]\nungrouped", "cannot be a child"},
	{"[a]\n[b]", "has no hosts"},
}

var ansibleLists = []struct{ text, want string }{
	{"  hosts (3):\n    b\n    a\n    2001:db8::1\n", "b a 2001:db8::1"},
	{"$ ansible all --list-hosts\n[WARNING]: Something that is\nwrapped\nhosts (1):\na\n\nme@head:~$ ", "a"},
	{"  hosts (3):\n    a\n    b", "line 1: the count is 3, but the list has 2"},
	{"  hosts (1):\n    a\n    b", "line 1: the count is 1, but the list has 2"},
	{"  hosts (0):", "line 1: the list has no hosts"},
	{"a\n  hosts (1):\n    b", `line 1: "a" is not a host in Ansible's list`},
	{"  hosts (1):\n    a\n  hosts (1):\n    b", `line 3: "hosts (1):" is not a host`},
}

var ansibleOthers = []string{
	"", "a\nb", "[1-4]\na", "[3]\na", "[1,2]\n[3]", "[::1]\na", "[2001:db8::1]:22", "[fe80::a]", "[1:3]", `["a"]`, "['a']\nb", "[true]", "[1e5]",
	"[a, b]\n[c]\nd", "[c]\n[a,b]", "[\n[a]\n]", "n[1-4] slots=2", "n[1:3] m", "n[1:3],m", "a,b ansible_host=c", `a "b ansible_host=c"`, "a ansible_b",
	"# [web]\na", "; a ansible_host=b\nc", "// n[1:3]\na", "% a ansible_host=b", "a # ansible_host=b", "a # n[1:3]", "# hosts (1):\na", "[me@head]# ls\na",
	"all:\n  hosts:\n    n[1:3]:\n    m:\n      ansible_host: 192.0.2.1\n      tags:\n        [a]", "n[1:3]:\n  k: v",
	"{\n\"all\": {\"children\":\n[\"a\"]},\n\"a\": {\"hosts\": [\"n[1:3]\"]}}",
}

func ansibleSummary(sets []Set) string {
	var words []string
	for _, set := range sets {
		words = append(words, set.Name+"="+strings.Join(set.Members, ","))
	}
	return strings.Join(words, " ")
}

func ansibleOnce(names []string) string {
	var once []string
	for _, name := range names {
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return strings.Join(once, " ")
}

func TestAnInventoryGivesHostsAndGroups(t *testing.T) {
	for _, c := range ansibleRead {
		pasted := "[me@head ~]$ cat hosts\n```ini\n" + strings.ReplaceAll(c.text, "\n", " \n\n") + "\n```\nConnection to head closed."
		for _, text := range []string{c.text, pasted} {
			if got, err := ansibleHosts(File{Text: text}); got == nil || ansibleOnce(got.Hosts) != c.hosts {
				t.Errorf("%q: got %v, %v; want %s", text, got, err, c.hosts)
			}
			if sets, err := Read(text, "rack"); ansibleSummary(sets) != c.groups || err != nil && !strings.HasPrefix(err.Error(), "no group") {
				t.Errorf("%q: got %v, %v; want %s", text, sets, err, c.groups)
			}
			if _, err := Read(text, Host); !strings.Contains(fmt.Sprint(err), "name it under groups") {
				t.Errorf("%q: got %v", text, err)
			}
		}
	}
}

func TestABadInventoryIsRefused(t *testing.T) {
	for _, c := range ansibleRefused {
		_, ofHosts := ansibleHosts(File{Text: c.text})
		_, ofGroups := Read(c.text, "rack")
		if !strings.Contains(fmt.Sprint(ofHosts), c.want) || !strings.Contains(fmt.Sprint(ofGroups), c.want) {
			t.Errorf("%q: got %v and %v; want %q", c.text, ofHosts, ofGroups, c.want)
		}
	}
}

func TestAnInventorysNotes(t *testing.T) {
	for text, want := range map[string][]string{
		"x ansible_host=x":                          nil,
		"x ansible_user=me\ny ansible_host=z\nz:22": {"line 2: Ansible is given an address or a port"},
		"[web]\nx\n[none]\n[db]\ny":                 {"it has 2 groups: db, web; a plan can name it under groups"},
		"[a]\nx\n[a:vars]\nansible_port = 2222":     {"line 4: ", "it has 1 group: a;"},
		"[all]\nx:2222":                             {"line 2: "},
	} {
		if got, err := ansibleHosts(File{Text: text}); got == nil || !slices.EqualFunc(got.Notes, want, strings.HasPrefix) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestAnsiblesListIsCounted(t *testing.T) {
	for _, c := range ansibleLists {
		got, err := ansibleHosts(File{Text: c.text})
		if !strings.HasPrefix(fmt.Sprint(err), c.want) && (got == nil || strings.Join(got.Hosts, " ") != c.want) {
			t.Errorf("%q: got %v, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestOtherTextIsNoInventory(t *testing.T) {
	for _, text := range ansibleOthers {
		if got, err := ansibleHosts(File{Text: text, OfHosts: true}); got != nil || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestAnInventoryIsLimited(t *testing.T) {
	// Each group is twice the child of the one above, so a walk of every path would not end.
	ladder := func(depth int, hosts string) string {
		var text strings.Builder
		for i := range depth {
			fmt.Fprintf(&text, "[g%d:children]\ng%d\ng%[2]d\n", i, i+1)
		}
		return fmt.Sprintf("%s[g%d]\n%s", &text, depth, hosts)
	}
	if sets, err := Read(ladder(10_000, "x"), "rack"); len(sets) != 10_001 {
		t.Errorf("got %d sets, %v", len(sets), err)
	}
	for _, text := range []string{
		ladder(1000, "x[1:1000]"),
		"[a]\nx\ny[1:1000000]",
		"x[0:9223372036854775807]",
		"x[0:99999999999999999999]",
		"x" + strings.Repeat("[1:65536]", 8),
		strings.Repeat("x", 400) + "[1:500000]",
	} {
		if _, err := Read(text, "rack"); !errors.Is(err, hypergraph.ErrTooLarge) {
			t.Errorf("%.64q: got %v", text, err)
		}
	}
}
