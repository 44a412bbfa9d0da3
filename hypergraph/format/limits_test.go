package format_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/hypergraph/format"
)

func TestBombsAreRefusedInLittleMemory(t *testing.T) {
	for name, text := range map[string]string{
		"range":            "node[1-999999999]",
		"product":          "a[1-1000]b[1-1000]c[1-1000]",
		"many ranges":      strings.Repeat("n[1-900000]\n", 100),
		"ranges of hosts":  strings.Repeat("n[1-900000] slots=1\n", 100),
		"long names":       strings.Repeat("n", 500) + "[1-999999]",
		"hMETIS vertices":  "% x\n1 4000000000\n1 2\n",
		"nesting":          strings.Repeat("[", 100_000),
		"nesting in a key": `{"incidences": [], "metadata": ` + strings.Repeat(`{"a":`, 10_000),
		"gzip":             strings.Repeat(gzipped(strings.Repeat("a b\n", 1<<18)), 2000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := format.Read(strings.NewReader(text), format.Options{})
		runtime.ReadMemStats(&after)
		if !errors.Is(err, hypergraph.ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
		if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > 100 {
			t.Errorf("%s: allocated %d MiB", name, used)
		}
	}
}

func TestABadRecordEndsAnArrayAtOnce(t *testing.T) {
	text := `[{"partitions":[` + strings.Repeat("{},", 100_000) + "{}]}]"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := format.Read(strings.NewReader(text), format.Options{})
	runtime.ReadMemStats(&after)
	if used := int(after.TotalAlloc - before.TotalAlloc); err == nil || used > 40*len(text) {
		t.Errorf("got %v after allocating %d bytes", err, used)
	}
}

// BenchmarkAwkward reads shapes that invite quadratic work. The time for each repeat is the
// same at both sizes if reading is linear.
func BenchmarkAwkward(b *testing.B) {
	for name, text := range map[string]func(n int) string{
		"open comments": func(n int) string { return strings.Repeat("n1 slots=1 /* # x\n", n) },
		"unknown JSON":  func(n int) string { return strings.Repeat("{}\n", n) },
		"bad ranges":    func(n int) string { return "a b\n" + strings.Repeat("a[ b\n", n) },
		"wide header":   func(n int) string { return strings.Repeat("Ada"+strings.Repeat(" b", n)+"\n", 2) + "x y" },
		"wide shards":   func(n int) string { return "index shard node" + strings.Repeat(" x", n) + strings.Repeat("\ni 0 a", n) },
	} {
		for _, n := range []int{30_000, 300_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				text := text(n)
				for b.Loop() {
					_, _ = format.Read(strings.NewReader(text), format.Options{}) // most are refused
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/repeat")
			})
		}
	}
}

// BenchmarkRead reads committees of three among 10,000 members. The time for
// each is the same at both sizes if reading is linear.
func BenchmarkRead(b *testing.B) {
	for _, f := range []struct{ name, head, row, tail string }{
		{"list", "", "n%[2]d n%[3]d n%[4]d\n", ""},
		{"csv", "host_a,host_b,host_c\n", "n%[2]d,n%[3]d,n%[4]d\n", ""},
		{"hgr", "% nets\nCOUNT 10000\n", "%[2]d %[3]d %[4]d\n", ""},
		{"hif", `{"incidences":[`, `{"edge":%[1]d,"node":%[2]d},{"edge":%[1]d,"node":%[3]d},{"edge":%[1]d,"node":%[4]d},`, `]}`},
		{"ceph", "", "1.%x active+clean [%[2]d,%[3]d,%[4]d] %[2]d [%[2]d,%[3]d,%[4]d] %[2]d\n", ""},
		{"kafka-text", "", "\tTopic: t\tPartition: %d\tLeader: %[2]d\tReplicas: %[2]d,%[3]d,%[4]d\tIsr: %[2]d\n", ""},
		{"kafka-json", `{"partitions":[`, `{"topic":"t","partition":%d,"replicas":[%d,%d,%d]},`, `]}`},
		{"elasticsearch", "", "i %[1]d p STARTED 1 2kb 192.0.2.1 n%[2]d\ni %[1]d r STARTED 1 2kb 192.0.2.2 n%[3]d\n", ""},
		{"describering", "", "\tTokenRange(start_token:%[1]d, end_token:%[5]d, endpoints:[n%[2]d, n%[3]d, n%[4]d])\n", ""},
	} {
		for _, n := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(f.name, "/", n), func(b *testing.B) {
				var rows strings.Builder
				for i := range n {
					fmt.Fprintf(&rows, f.row+"%[6]s", i, 1+i%10_000, 1+(i/100)%10_000, 1+(i*7+13)%10_000, (i+1)%n, "")
				}
				text := strings.Replace(f.head, "COUNT", fmt.Sprint(n), 1) + strings.TrimSuffix(rows.String(), ",") + f.tail
				b.ReportAllocs()
				for b.Loop() {
					if r, err := format.Read(strings.NewReader(text), format.Options{}); err != nil || r.Graph.NumCommittees() != n {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/committee")
			})
		}
	}
}
