package topology

import (
	"errors"
	"strings"
	"testing"
)

var hostFiles = [][2]string{
	{"b\na\nb\n", "b,a"},
	{"a:4\nb:2:binding=user\nc:8 ifhn=c-ib\nme@d slots = 2\ne*3,f*2\ng 16 all.q@g UNDEFINED", "a,b,c,d,e,f,g"},
	{"n[08-10],login gpu[1-5/2]-ib", "n08,n09,n10,login,gpu1-ib,gpu3-ib,gpu5-ib"},
	{"n[1-3]\n^n2", "n1,n3"},
	{"2001:db8::1\n[2001:db8::2]:4\n192.0.2.1:2", "2001:db8::1,2001:db8::2,192.0.2.1"},
	{"ClusterName=x\nNodeName=DEFAULT CPUs=4\nNodeName=n[1-2] State=UNKNOWN\nPartitionName=p Nodes=ALL", "n1,n2"},
	{"SLURM_JOB_NODELIST='n[1,4]'", "n1,n4"},
	{"rank 0=a slot=1:0-2\nrank 1=b slot=0", "a,b"},
	{"Hostname\n\"a\",\nb;", "a,b"},
	{"1\n2", "1,2"},
	{"gateway ansible_user=me\n[web]\nweb[01:02]\n[db]\ndb1:2222\nweb01\n[db:vars]\nbackup = nightly", "gateway,web01,web02,db1"},
	{"127.0.0.1 localhost\n192.0.2.1 a a.example.org", "a"},
	{"a:4 ifhn=a-ib\nb:2 binding=map=0,3\nc binding=user:0,1\nd:2 user=bob", "a,b,c,d"},
	{"a slots=4 // two sockets\n/* b\nc */ d max-slots=2 port=22 # e /*\nf// g\n/* h */", "a,d,f"},
	{"a 4 b 4\nc c d\n4*e:2*f", "a,b,c,d,e,f"},
	{"me@a\nme@b\n^me@a", "b"},
	{"a[1-2]b[1-2]c[1]", "a1b1c1,a2b1c1,a1b2c1,a2b2c1"},
	{"login\nnode1\nnode2", "login,node1,node2"},
	{"node1 node2\nweb1 web2", "node1,node2,web1,web2"},
	{"timeout\nfailed\nerror", "timeout,failed,error"},
	{"Compute nodes in Oslo\n\n- n1\n- n2", "n1,n2"},
	{"Host Name;Owner\na;Ada Ng\nb;", "a,b"},
	{"server\nclient1\nclient2", "server,client1,client2"},
	{"Master\nworker1", "Master,worker1"},
	{"n[1-2],login\ng[1-2],admin", "n1,n2,login,g1,g2,admin"},
	{"HOSTNAME STATE\na up\nb down", "a,b"},
	{"rack,hostname\nr1,a\nr1,b", "a,b"},
	{"PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\nbatch* up 1-00:00:00 2 idle n[1,3]", "n1,n3"},
	{"node slots=2\nserver", "node,server"},
	{"hostname,address,rack\na,192.0.2.1,r1\nb,192.0.2.2,r1", "a,b"},
	{"me@a # spare\nme@b slots=4 # old\nme@c:~# cat hosts\nme@d ~ # ls", "a,b"},
	{"Saved: Monday\nSpring hosts,,\n,,\nhost,note\na,\"one\ntwo\"\nhost,note\nb,19\" rack", "a,b"},
	{"error-page:4\nfatal:2 user=me", "error-page,fatal"},
	{"sep=;\nrack;host\nr1;a", "a"},
}

func wantHosts(t *testing.T, f File, want string) {
	t.Helper()
	f.OfHosts = true
	if listing, err := Hosts(f); err != nil || strings.Join(listing.Hosts, ",") != want {
		t.Errorf("%q: got %v, %v; want %s", f.Text, listing, err, want)
	}
}

func TestHostFilesAreRead(t *testing.T) {
	for _, c := range hostFiles {
		wantHosts(t, File{Text: c[0]}, c[1])
	}
}

func TestTheUserSettlesAHeader(t *testing.T) {
	wantHosts(t, File{Text: "id,node,rack\n1,a,r1\n2,b,r1", Header: true}, "a,b")
	wantHosts(t, File{Text: "box,owner\na,ada", Header: true}, "a")
	wantHosts(t, File{Text: "Our big server farm\na b", Header: true}, "a,b")
	wantHosts(t, File{Text: "name\na", NoHeader: true}, "name,a")
}

var badHostFiles = []struct {
	text  string
	line  int
	cause string
}{
	{"a 1 b c", 1, "count of slots"},
	{"n1 idle\nn2 down", 1, "row of a table"},
	{"machine,rack\nn1,r1", 1, "--header yes"},
	{"4 a\n4 b", 1, "number before a name"},
	{"a slots=4 b slots=4", 1, "setting"},
	{"a slots=4,b slots=4", 1, "setting"},
	{"a\n/* b\nc", 2, "not a host"},
	{"a slots=2\nSLURM_JOB_NODELIST=x[1-2]", 1, "does not belong"},
	{"n1,192.0.2.1\nn2,192.0.2.2", 1, "row of a table"},
	{"debug n[1-3]\ngpu g[1-2]", 1, "row of a table"},
	{"Server\nweb1\nweb2", 1, "--header yes"},
	{"Machine,Owner\nn1,ada", 1, "--header yes"},
	{"Welcome to the lab\nn1\nn2", 1, "--header yes"},
	{"rack,hostname\nr1,a\nr2", 3, "has 1 cells"},
	{"a\n192.0.2.1 gateway", 2, "two hosts"},
	{"a\n@compute", 2, "not a host"},
	{"host,note\na,\"one\nb,two", 2, "never closed"},
	{"a\nme@, b", 2, "not a host"},
}

func TestABadHostFileIsRefusedWithLineAndCause(t *testing.T) {
	for _, c := range badHostFiles {
		_, err := Hosts(File{Text: c.text, OfHosts: true})
		if bad, ok := errors.AsType[*LineError](err); !ok || bad.Line != c.line || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q: got %v, want line %d and %q", c.text, err, c.line, c.cause)
		}
	}
}
