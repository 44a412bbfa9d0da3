package node_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/control"
	"github.com/convene-go/convene/internal/node"
)

func TestTheLaterOfTwoAgentsWithOneNameEnds(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		r.pass(time.Minute)
		elder := r.agents["b"]
		duplicate, began := r.start("b", "host=other"), time.Now()
		if e, ok := errors.AsType[*node.DuplicateError](duplicate.Wait(r.Context())); !ok || e.Member != "b" || time.Since(began) > 0 {
			r.Fatalf("after %v: %v", time.Since(began), e)
		}
		must(r, duplicate.Close(true))
		r.agents["b"] = elder
		r.pass(time.Second)
		r.expect("a", "a+b", "ready")
		r.expect("b", "a+b", "ready")
		if s := r.snapshot(r.client("elsewhere")); len(s.Problems) != 1 || !strings.Contains(s.Problems[0], "two agents serve b") {
			r.Errorf("problems: %q", s.Problems)
		}
		r.pass(3 * lease)
		if len(r.snapshot(r.client("elsewhere")).Problems) > 0 {
			r.Error("the duplicate is not forgotten")
		}
	})
}

func TestAskingForADuplicateDisturbsNobody(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		a := r.start("a,b")
		must(r, control.Unserved(r.Context(), port{r, "new"}, []string{"c"}, time.Second))
		err := control.Unserved(r.Context(), port{r, "new"}, []string{"c", "b"}, repeatAfter/2)
		if duplicate, ok := errors.AsType[*node.DuplicateError](err); !ok || *duplicate != (node.DuplicateError{Member: "b", Host: a.Host()}) {
			r.Fatalf("asking for c and b: %v", err)
		}
		r.pass(time.Second)
		r.expect("a", "a+b", "ready")
	})
}
