//go:build ci

package repotest

import (
	"os/exec"
	"strings"
	"testing"
)

// TestCIFuzz counts inputs and not seconds, so that a slow machine tries as many.
func TestCIFuzz(t *testing.T) {
	for _, target := range []struct{ pkg, name, inputs string }{
		{"hypergraph/format", "FuzzRead", "20000"},
		{"internal/gossip", "FuzzDecoder", "10000"},
		{"internal/control", "FuzzDecoder", "10000"},
		{"internal/node", "FuzzFrames", "300"},
		{"internal/topology", "FuzzRead", "5000"},
		{"internal/topology", "FuzzHosts", "5000"},
		{"internal/text/hostrange", "FuzzExpand", "5000"},
		{"internal/plan", "FuzzParse", "5000"},
		{"internal/text/textfile", "FuzzRead", "5000"},
		{"internal/show/trace", "FuzzWhatIsReadCanBeWritten", "5000"},
		{"internal/algo/wire", "FuzzDecode", "10000"},
	} {
		t.Run(target.pkg+"/"+target.name, func(t *testing.T) {
			run := exec.CommandContext(t.Context(), "go", "test", "../../../"+target.pkg, "-run=^$",
				"-fuzz=^"+target.name+"$", "-fuzztime="+target.inputs+"x", "-fuzzminimizetime=10x")
			if out, err := run.CombinedOutput(); err != nil || !strings.Contains(string(out), "execs:") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
