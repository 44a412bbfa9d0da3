//go:build ci

package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestCIExamples runs the examples that need other programs: jq, iperf3, ip and ss.
func TestCIExamples(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/examples-ci",
		Setup: func(env *testscript.Env) error { env.Setenv("REPO", repo); return nil },
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
	})
}
