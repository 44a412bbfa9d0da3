package fleet

import (
	"errors"
	"testing"
	"time"
)

func TestAskingForATwinDisturbsNobody(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		a := r.start("a,b")
		must(r, Unclaimed(r.Context(), port{r, "new"}, []string{"c"}, time.Second))
		err := Unclaimed(r.Context(), port{r, "new"}, []string{"c", "b"}, repeatAfter/2)
		if twin, ok := errors.AsType[*TwinError](err); !ok || *twin != (TwinError{"b", a.hostname}) {
			r.Fatalf("asking for c and b: %v", err)
		}
		r.pass(time.Second)
		r.expect("a", "a+b", "ready")
	})
}
