package plan

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/hypergraph"
)

func namesOf(p *Plan, members []hypergraph.MemberID) string {
	var names []string
	for _, m := range members {
		names = append(names, p.Graph.MemberName(m))
	}
	return strings.Join(names, ",")
}

// groupsOf returns the groups as in "rack/r1=a,b rack/r2=c".
func groupsOf(p *Plan) string {
	var all []string
	for _, kind := range p.Groups {
		for _, group := range kind.Sets {
			all = append(all, kind.Name+"/"+group.Name+"="+namesOf(p, group.Members))
		}
	}
	return strings.Join(all, " ")
}

// warns demands one warning for each text, in order.
func warns(t *testing.T, p *Plan, texts ...string) {
	t.Helper()
	for i, text := range texts {
		if i >= len(p.Warnings) || !strings.Contains(p.Warnings[i], text) {
			t.Errorf("warning %d of %q lacks %q", i, p.Warnings, text)
		}
	}
	if len(p.Warnings) > len(texts) {
		t.Errorf("unexpected warnings: %q", p.Warnings[len(texts):])
	}
}

func TestLimitsAndStopsAreRead(t *testing.T) {
	p := mustParse(t, work+pair+`limits: {member: 2, host: 3, total: 4}
lock: cassandra
gate: [./gate]
gate_every: 1m
give_up_after: 3
notify: ./page "$CONVENE_EVENT" "$CONVENE_PLAN"`)
	same(t, "limits", p.Limits, Limits{Member: 2, Host: 3, Total: 4})
	same(t, "lock", p.Lock, "cassandra")
	same(t, "gate", p.Gate, Command{"./gate"})
	same(t, "gate_every", p.GateEvery, time.Minute)
	same(t, "give_up_after", p.GiveUpAfter, 3)
	same(t, "notify", p.Notify, Command{"sh", "-c", `./page "$CONVENE_EVENT" "$CONVENE_PLAN"`})
	warns(t, p)
}

func TestNotifyAndJobsGetDifferentVariables(t *testing.T) {
	warns(t, mustParse(t, pair+"command: echo $CONVENE_EVENT\nnotify: echo $CONVENE_EVENT $CONVENE_MEMBER"),
		":3: notify: convene does not set CONVENE_MEMBER", ":2: command: convene does not set CONVENE_EVENT")
}

func TestAPercentageOfFailuresIsRoundedUp(t *testing.T) {
	for text, want := range map[string]int{"2": 2, "7%": 7, "7.01 %": 8, "0.0001%": 1, "100%": 100} {
		p := mustParse(t, work+"members: n[1-50]\ncommittees: {combinations: 1}\nmatrix: {k: [x, y]}\nmax_failures: "+text)
		same(t, text, p.MaxFailures, want)
	}
}

const disks = "committees: {list: [[0, 2], [1, 4], [3, 5]]}\nhosts: {root@a: [0, 1], b: [2, 3], c: [4, 5]}\n"

func TestAGroupNamesMembersOrHosts(t *testing.T) {
	p := mustParse(t, work+disks+"groups:\n  rack: {sets: {r10: [a, 0, 2], r9: [2-4], r1: x}, limit: 2, limit_across: 1}\n  pdu: {sets: {p: c}}")
	same(t, "groups", groupsOf(p), "pdu/p=4,5 rack/r9=2,3,4 rack/r10=0,1,2")
	same(t, "limits", [2]int{p.Groups[1].Limit, p.Groups[1].LimitAcross}, [2]int{2, 1})
	warns(t, p, `ignoring "x"`, `under no limit of this kind: "5"`)
}

func TestATopologyMayCoverMoreThanThePlan(t *testing.T) {
	p, err := loadWith(t, work+disks+"groups: {rack: {file: input, limit: 1}}", "SwitchName=s1 Nodes=a,b,login\nSwitchName=s2 Nodes=c\nSwitchName=s3 Nodes=gpu[1-9]")
	must(t, err)
	same(t, "groups", groupsOf(p), "rack/s1=0,1,2,3 rack/s2=4,5")
	warns(t, p)
	p, err = loadWith(t, work+pair+"hosts_from: {file: input}", "one: b a z\ntwo: y")
	must(t, err)
	same(t, "hosts", p.Hosts, map[string][]string{"one": {"a", "b"}})
	warns(t, p)
}

func TestATopologyAlsoListsHosts(t *testing.T) {
	for _, input := range []string{
		"SwitchName=s1 Nodes=a\nSwitchName=s2 Nodes=a,b",
		"ID WEIGHT TYPE NAME\n-1 1.0 host a\n 0 1.0     osd.0 up\n-2 1.0 host b\n 1 1.0     osd.1 up",
	} {
		p, err := loadWith(t, work+"members: {file: input}\ncommittees: {combinations: 1}", input)
		must(t, err)
		same(t, "rosters", rosters(p), "a b")
		if _, err := loadWith(t, work+"committees: {file: input}", input); err == nil || !regexp.MustCompile("which lists no|goes under groups").MatchString(err.Error()) {
			t.Errorf("as committees: %v", err)
		}
	}
}

func TestMistakesInLimitsAndMapsAreRefused(t *testing.T) {
	thousand := make([]string, 1000)
	for i := range thousand {
		thousand[i] = fmt.Sprint(i)
	}
	values := "[" + strings.Join(thousand, ", ") + "]"
	for text, want := range map[string]string{
		pair + "limits: 3":                   "say what is limited",
		pair + "limits: {hosts: 3}":          `did you mean "host"?`,
		pair + "host: {h: a}":                `did you mean "hosts"?`,
		pair + "parallel: 3":                 "limits: {total: N}",
		pair + "max_failures: 0":             "halts at the first failure",
		pair + "max_failures: 0%":            "is not allowed",
		pair + "gate_every: 1s":              "no gate to ask",
		"groups: [[a, b]]":                   "go under committees",
		"groups: {list: [[a, b]]}":           "go under committees",
		pair + "groups: {r: {limit: 1}}":     "one of sets, file and command",
		pair + "groups: {r: {sets: {x: z}}}": "no group has a member of the plan",
		pair + "groups: {r: {file: input}}":  `groups.r.file: input: line 2: "y" has no members`,
		pair + "groups: {r: {file: absent}}": "absent does not exist",
		pair + "hosts: {file: input}":        "write hosts_from",
		pair + "hosts_from: {command: cat}":  "hosts_from.command: it printed nothing",

		pair + "hosts_from: {command: 'echo x a; echo y a'}": `member "a" is also served by "x"`,
		pair + "each: member\nrun_on: first":                 "run_on: it does not go with 'each: member'",
		pair + "each: host\nmatrix: {k: x}":                  "matrix: it does not go with 'each: host'",
		pair + "each: member\nlimits: {member: 2}":           "a member has only one job",
		pair + "each: host\nhosts: {h: a}":                   `no host is given for "b"`,
		pair + "each: member\nhosts: {h: z}":                 "none of the plan's members",
		pair + "each: member\npriority: {a+b: 1}":            "no member has that name",
		pair + "matrix: {a-b: x, a_b: y}":                    "also becomes CONVENE_A_B",

		"committees: {list: [[0, 1]]}\neach: member\nhosts: {h: [0, osd.1]}":       `"osd.1" on "h" is not a number`,
		"committees: {list: ['n[1-2100]']}\neach: member":                          "more than 2000000 pairs",
		"committees: {list: ['n[1-30000]']}\neach: member":                         "the squares of their sizes",
		"committees: {list: [a], refresh: 1m}":                                     "only to a file or a command",
		"committees: {file: input, command: x}":                                    "keep one of them",
		"committees: {command: echo a slots=2}":                                    "members: {command: COMMAND}",
		"committees: {list: [{members: a, attributes: {K: 1}}]}\nmatrix: {k: x}":   `already has the attribute "K"`,
		pair + "matrix: {x: " + values + ", y: " + values + ", z: " + values + "}": "more than 4000000 committees",
	} {
		if _, err := loadWith(t, work+text, "x a\ny"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", clip(text), err, want)
		}
	}
}

func TestCheckRunsNoCommandButReadsEveryKey(t *testing.T) {
	const text = work + "committees: {command: exit 1}\n"
	must(t, Check("plan.yaml", []byte(text)))
	if err := Check("plan.yaml", []byte(text+"groups: {r: {command: x, limt: 1}}")); err == nil {
		t.Error("a misspelt key passed")
	}
}
