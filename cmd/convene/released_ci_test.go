//go:build ci

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

// This is testdata/released.txtar for agents.
func TestCIAgentsGoOnFromTheJournalsOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	archive, err := filepath.Abs("testdata/released/agents.tar.gz")
	if err != nil {
		t.Fatal(err)
	}
	s := newSite(t, "")
	s.Start("tar", "tar", "-xzf", archive).Exits(0)
	s.Write("plan.yaml", s.Read("plan.yaml")+loopbackCluster(t, 1, ""))
	s.says("3 of 3: 2 succeeded, 1 failed", "status")
	s.says("the cable is loose", "report", "--format=csv")

	s.Write("mended", "")
	agents := []*proctest.Process{s.agent("a"), s.agent("b"), s.agent("c")}
	s.Await("c.err", "still paused")
	s.says("1 paused", "status")
	s.says("resumed c", "resume", "c")
	for _, a := range agents {
		a.Ends(0, proctest.Counts{Succeeded: 2})
	}
	if ran := s.Read("ran"); !strings.HasPrefix(ran, "b+c ") || strings.Count(ran, "\n") != 1 {
		t.Errorf("the rerun did:\n%s", ran)
	}
}
