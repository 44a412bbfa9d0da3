//go:build ci

package report

import (
	"os/exec"
	"strings"
	"testing"
)

func TestCIARealReaderAcceptsTheJUnit(t *testing.T) {
	const script = `
import sys
from junitparser import JUnitXml, Properties
for suite in JUnitXml.fromstring(sys.stdin.buffer.read()):
    stated = suite.tests, suite.failures, suite.skipped, suite.time
    suite.update_statistics()
    assert stated == (suite.tests, suite.failures, suite.skipped, suite.time), stated
    print(suite.name, *stated[:3])
    for case in suite:
        print(ascii(case.name), *[type(r).__name__ for r in case.result], *[p.value for p in case.child(Properties) or []])
`
	// Debian's own interpreter is the one that sees python3-junitparser.
	reader := exec.Command("/usr/bin/python3", "-c", script)
	reader.Stdin = strings.NewReader(awkwardJUnit(t))
	out, err := reader.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantAll(t, string(out), "burn-in.committees 10 4 1", `'<a>&"+b' Failure`, "'b+c' 9.5", "Skipped", `burn-in.members 5 1 0 '<a>&"' Failure`)
}
