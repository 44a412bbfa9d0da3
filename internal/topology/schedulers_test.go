package topology

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
)

// outcome is the hosts and then the remarks, or the error, or "unknown".
func outcome(f File) string {
	listing, err := Hosts(f)
	if err != nil {
		return "error: " + err.Error()
	} else if listing == nil {
		return "unknown"
	}
	got := strings.Join(append([]string{strings.Join(listing.Hosts, " ")}, listing.Notes...), " / note: ")
	return strings.Join(append([]string{got}, listing.Warnings...), " / warning: ")
}

// wantOutcome lets "…" stand for any text.
func wantOutcome(t *testing.T, f File, want string) {
	t.Helper()
	got := outcome(f)
	parts := strings.Split(want, "…")
	rest, fits := strings.CutPrefix(got, parts[0])
	for _, part := range parts[1:] {
		_, after, found := strings.Cut(rest, part)
		rest, fits = after, fits && found
	}
	if !fits || rest != "" && !strings.HasSuffix(want, "…") {
		t.Errorf("%.600q:\n got %.600s\nwant %s", f.Text, got, want)
	}
}

// captured has the output of Slurm's commands on six nodes in three partitions, of which one is empty.
func captured(t testing.TB) map[string]string {
	text, err := os.ReadFile("testdata/slurm-22.05.txt")
	if err != nil {
		t.Fatal(err)
	}
	outputs := map[string]string{}
	for _, block := range strings.Split(string(text), "=== ")[1:] {
		command, output, _ := strings.Cut(block, "\n")
		outputs[command] = output
	}
	return outputs
}

func TestSlurmsOwnOutputIsRead(t *testing.T) {
	const all = "n1 n2 n3 n4 n5 n6"
	others := map[string]string{
		"sinfo -R":                    "n2 n4 n6",
		"sinfo -lR":                   "n2 n4 n6",
		"scontrol show nodes n[5-6]":  "n5 n6",
		"scontrol -o show nodes n6":   "n6",
		"sinfo -p nope":               "error: no hosts are listed…",
		"sinfo -o %P %D %.3N":         `error: line 2: the list "n[1" is cut short…`,
		"sinfo -O Reason:10,NodeList": "error: line …does not fit…",
		"sinfo -O Partition:12,StateLong:10,NodeList,Reason": "error: line …does not fit…",
		"sinfo -hR": "n2 n4 n6",
		"squeue":    "error: line 1: …squeue -h -o %N…",

		// With neither a time nor a count, a reason that quotes sinfo's error cannot be told from one.
		"sinfo -o %20E %n %o %O":           "error: line 3: …does not fit…",
		"sinfo -O Reason,NodeHost,Comment": "error: line 3: …does not fit…",
	}
	for command, output := range captured(t) {
		want := others[command]
		for _, text := range []string{output, "me@login:~$ " + command + "\n```\n" + output + "```\nConnection to login closed.\n"} {
			if strings.HasPrefix(want, "error") {
				wantOutcome(t, File{Text: output}, want)
				break
			}
			if want == "" {
				want = all
			}
			listing, err := Hosts(File{Text: text})
			if listing == nil || strings.Join(slices.Sorted(slices.Values(listing.Hosts)), " ") != want || len(listing.Warnings) > 0 {
				t.Errorf("%s: got %v, %v; want %s", command, listing, err, want)
			}
		}
	}
}

const (
	sinfoTop = "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\n"
	bhosts   = "HOST_NAME          STATUS       JL/U    MAX  NJOBS    RUN  SSUSP  USUSP    RSV\n"
	lshosts  = "HOST_NAME      type    model  cpuf ncpus maxmem maxswp server RESOURCES\n"
	lsload   = "HOST_NAME       status  r15s   r1m  r15m   ut    pg  ls    it   tmp   swp   mem\n"
)

var schedulerCases = []struct{ text, want string }{
	{sinfoTop + "batch* up 1-00:00:00 4 idle cpu[01-02],gpu[1-2]  \n\nspare up infinite 0 n/a \n", "cpu01 cpu02 gpu1 gpu2"},
	{sinfoTop + "a up 1:00 2 down* n[1-2]\nb up 1:00 2 drng n[2-3]\nb up 1:00 1 idle~ n4\n#c up 1:00 1 idle n5", "n1 n2 n3 n4"},
	{"CLUSTER: a\n" + sinfoTop + "p up 1:00 1 idle a1\n\nCLUSTER: b\nMon Jan  4 09:00:00 2027\n" + sinfoTop + "p up 1:00 1 idle b1", "a1 b1"},
	{"CLUSTER: a\np up 1:00 1 idle a1", "a1"},
	{"Our nodes\n" + sinfoTop + "p up 1:00 1 idle a", `a / note: line 1: skipped the title "Our nodes"`},
	{"1\n2\n3\n4\n5\n6\n" + sinfoTop + "p up 1:00 1 idle a", "unknown"},
	{"NODELIST\nr[1-2]s[1-2]n[1-2]", "r1s1n1 r1s1n2 r2s1n1 r2s1n2 r1s2n1 r1s2n2 r2s2n1 r2s2n2"},
	{"PARTITION AVAIL  TIMELIMIT   NODES(A/I/O/T) NODELIST\np up infinite 9000/300/108/940 n[1-9408]", "n1 … n9408"},
	{"REASON USER TIMESTAMP NODELIST\n#412 fan root 2027-01-04T09:00:00 a\nnone Unknown Unknown b", "a b"},
	{"NODELIST,AVAIL_FEATURES\na,ib", "a"},
	{"NODELIST,AVAIL_FEATURES\na,b,ib", "error: line 2: …does not fit…"},
	{"NODELIST            STATE               \ncompute-[1-2],login0idle                ", `compute-1 compute-2 login0 / warning: line 2: …may be cut short…`},
	{"NODELIST            \ncompute-[1-2],login0", `compute-1 compute-2 login0 / warning: line 2: …`},
	{"NODELIST            NODES               \ncompute-[1-2],gpu[1]4", `error: line 2: NODES is "4", but the list "compute-[1-2],gpu[1]" has 3…`},
	{"HOSTNAMES REASON\nn1 Not responding", "n1"},
	{"HOSTNAMES   REASON\nlong-host-naNot responding", "error: line 2: …does not fit…"},
	{sinfoTop + "p up 1:00 1 idle a\nsinfo: error: Unable to contact controller", "error: line 3: …does not fit…"},
	{sinfoTop + "p up 1:00 2 idle", "error: line 2: …does not fit…"},
	{"p up 1:00 1 idle a\nsinfo: error: timed out", "error: line 2: …does not fit…"},
	{"REASON USER TIMESTAMP NODELIST\nsinfo: error: Unable to contact controller", "error: line 2: …does not fit…"},
	{"REASON NODELIST\nsinfo: error: Unable to contact controller", "error: line 2: …does not fit…"},
	{"NODELIST\na\nsinfo: error", "error: line 3: …does not fit…"},
	{"NODELI NODES\nn[1,3] 4", `error: line 2: NODES is "4"…`},
	{"NODELI STATE\nnode00 idle", "node00 / warning: line 2: …"},
	{"NODELIST\nn[3-1]", "error: line 2: …backwards…"},
	{"# " + sinfoTop + "a\nb", "unknown"},
	{"rack,nodelist\nr1,\"n[1-2]\"", "unknown"},
	{"RACK,NODELIST\nr1,\"n[1-2]\"", "unknown"},
	{"a 4 b 4", "unknown"},

	{"ClusterName=x\nNodeName=default CPUs=4\nnodename = \"a, b\" Reason=\"x y\" # c\n#NodeName=old\nNodeName=n[1-2],\\\nz \\ # more\n CPUs=2\nNodeSet=s Nodes=q\nFrontendName=f\nDownNodes=a Reason=\"see NodeName=b\"", "a b n1 n2 z"},
	{`NodeName=a Features=x\#1 NodeHostname=b#y`, "a / note: NodeHostname differs for a: the hosts are b;…"},
	{"NodeName=lx[1-2] NodeHostname=cpu[01-02]\nNodeName=a,b NodeHostname=\"a b\"", "lx1 lx2 a b / note: …lx1, lx2: the hosts are cpu01, cpu02; …key hosts"},
	{"NodeName=a Arch=x86_64\n   CPUAlloc=0 CPUTot=4\n   NodeAddr=b NodeHostName=b\n   Reason=two [root@2027-01-04T09:00:00]\n          lines\n   Comment=c:\\\nNodeName=c", "a c / note: …the hosts are b;…"},
	{"NodeName=a\n   CPUAlloc=0 CPUTot=4\nNode b not found", "error: line 3: …not KEY=VALUE…"},
	{"NodeName=a, b", `error: line 1: "b" is not KEY=VALUE…`},
	{"NodeName=a\nNodeName b", "error: line 2: …not KEY=VALUE…"},
	{"NodeName= CPUs=4", "error: line 1: NodeName has no value…"},
	{"MailProg=x \\\nNodeName=a", "error: line 1: NodeName does not begin its line…"},
	{"SlurmctldHost=a", "error: no hosts are listed…"},
	{"ClusterName=x\nInclude nodes.conf", `error: line 2: …"nodes.conf"…command: sinfo -h -o %N…`},
	{"# NodeName=a\nb", "unknown"},

	{"SLURM_JOB_NODELIST=n[1-2]", "n1 n2"},
	{"declare -x OLDPWD\ndeclare -x SLURM_NODELIST=\"n[1,4]\"\nexport SLURM_STEP_NODELIST='n1';\nSLURM_JOB_NODELIST_HET_GROUP_1=g\\[1-2\\] # more", "n1 n4 g1 g2"},
	{"NODENAME=x\nBASH_FUNC_f%%=() { true\n}\nSLURM_NODELIST=a\nSLURMD_NODENAME=b", "a"},
	{"LSB_HOSTS=a a b\nLSB_MCPU_HOSTS=\"a 2 b 1 c 4 \"", "a b c"},
	{"LSB_MCPU_HOSTS=a 4 b", `error: line 1: "b" has no number…`},
	{"SLURM_NODELIST=a\nb", "error: line 2: …not a line of…"},
	{"SLURM_NODELIST=\"a", "error: line 1: …not a plain value…"},
	{"export SLURM_NODELIST=$nodes", "error: line 1: …not a plain value…"},
	{"SLURM_NODELIST=", "error: no hosts are listed…"},
	{"# SLURM_NODELIST=a\nb", "unknown"},

	{bhosts + "a ok - 4 0 0 0 0 0\nb closed_Full - 4 4 4 0 0 0\nlost_and_found closed - 1 1 0 0 0 0", "a b"},
	{lshosts + "a X86_64 Xeon 12.5 4 15G - Yes (mg fs)\nb UNKNOWN UNKNOWN_ 1.0 - - - No ()", "a b"},
	{lsload + "a -ok 0.0 0.0 0.0 1% 0.0 1 1 63G 0M 14G\nb unavail", "a b"},
	{"HOST_NAME\na\nb", "a b"},
	{lshosts + "compute-001 X86_64 Xeon 12.5 4 15G - Yes ()", "compute-001 / warning: line 2: …-w"},
	{strings.Replace(lshosts, " ", strings.Repeat(" ", 18), 1) + "compute-001 X86_64 Xeon 12.5 4 15G - Yes ()", "compute-001"},
	{lsload + "compute-rack-01 unavail\ncompute-rack-01 unavail", "error: line 3: …cut short…-w"},
	{bhosts + "compute-a.example. ok - 4 0 0 0 0 0", "error: line 2: …cut short…"},
	{bhosts + "rack1 ok 3/0/1/0 - 4 0 0 0 0 0", "error: line 2: …group of hosts…-X"},
	{bhosts + "a ok - 4 0 0 0 0 0\nLSF is down. Please wait", "error: line 3: …not a line of…"},
	{bhosts, "error: no hosts are listed…"},
	{"HOST_NAME,RACK\na,r1", "unknown"},

	{"SwitchName=leaf2 Nodes=c\nSwitchName=leaf1 Nodes=b,a", "a b c / note: it has 2 groups: leaf1, leaf2; a plan can name it under groups"},
	{"SwitchName=s Nodes=a\nInclude more.conf", "error: line 2: an included file is not read…"},
}

func TestSchedulersAreReadOrRefused(t *testing.T) {
	for _, c := range schedulerCases {
		wantOutcome(t, File{Text: c.text}, c.want)
	}
}

func TestIncludeIsFollowed(t *testing.T) {
	folder := t.TempDir()
	files := map[string]string{
		"lab.conf":    "NodeName=a\r\nInclude sub/b.conf",
		"sub/b.conf":  "include c.conf # beside this file",
		"sub/c.conf":  "NodeName=c",
		"c.conf":      "NodeName=wrong",
		"bad.conf":    "\nNodeName=n[2-1]",
		"prose.conf":  "some words",
		"loop.conf":   "Include sub/../loop.conf",
		"many.conf":   strings.Repeat("Include c.conf\n", maxIncludes),
		"big.conf":    "#" + strings.Repeat(" ", 1<<20),
		"switch.conf": "SwitchName=t Nodes=b",
	}
	for i := range maxIncludeDepth + 1 {
		files[fmt.Sprint("deep", i)] = fmt.Sprint("Include deep", i+1)
	}
	if err := os.Mkdir(filepath.Join(folder, "sub"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const top = "ClusterName=Lab\nInclude "
	for text, want := range map[string]string{
		top + "%c.conf\nNodeName=z":   "a c z",
		top + folder + "/sub/b.conf":  "c",
		"NodeName=a\nInclude %c.conf": "error: line 2: …no ClusterName…",
		top + "bad.conf":              `error: line 2: in "…bad.conf": line 2: …backwards…`,
		top + "prose.conf":            `error: line 2: in "…prose.conf": line 1: …not KEY=VALUE…`,
		top + "gone.conf":             `error: line 2: cannot read …gone.conf"…command: sinfo -h -o %N…`,
		top + "sub":                   "error: line 2: …not a regular file…",
		top + "loop.conf":             "error: line 2: …includes itself…",
		top + "many.conf":             "error: line 2: …at most 1000 files…",
		top + "deep0":                 "error: line 2: …16 deep…",
		top + strings.Repeat("big.conf\nInclude ", 64) + "c.conf": "error: line 65: …64 MiB…",
		"SwitchName=s Nodes=a\nInclude switch.conf":               "a b / note: it has 2 groups…",
	} {
		wantOutcome(t, File{Text: text, Path: filepath.Join(folder, "slurm.conf")}, want)
	}
}

func TestANodeCountsOnceAgainstTheLimits(t *testing.T) {
	var text strings.Builder
	text.WriteString(sinfoTop)
	for i := range 11 { // no two lists are the same
		fmt.Fprintf(&text, "p%d up infinite %d idle n[%d-100000]\n", i, 100_000-i, i+1)
	}
	if listing, err := Hosts(File{Text: text.String()}); err != nil || len(listing.Hosts) != 100_000 {
		t.Errorf("got %v", err)
	}
	if _, err := Hosts(File{Text: "NODELIST\na[1-999999],b[1-2]"}); !errors.Is(err, hypergraph.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
