package agentsim

import (
	"flag"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schedule")
	schedules = flag.Uint64("schedules", 200, "how many schedules to run; with 1, all that happens is printed")
	promise   = flag.String("promise", "", "look only for a schedule that breaks this promise")
)

// soak runs schedules on every processor, until one has failed.
func soak(t *testing.T, first, n uint64) {
	var (
		next    atomic.Uint64
		workers sync.WaitGroup
		mu      sync.Mutex
		sum     Counts
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < n && !t.Failed(); i = next.Add(1) - 1 {
				counts, v := Run(first+i, nil)
				if v != nil && (*promise == "" || *promise == string(v.Promise)) {
					t.Errorf("%v\nreplay it with: go test ./internal/verify/agentsim -run NoSchedule -schedules 1 -seed %d", v, first+i)
				}
				mu.Lock()
				for field, total := range reflect.ValueOf(&sum).Elem().Fields() {
					total.SetInt(total.Int() + reflect.ValueOf(counts).FieldByIndex(field.Index).Int())
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	t.Logf("%d schedules: %+v", min(next.Load(), n), sum)
	for field, total := range reflect.ValueOf(sum).Fields() {
		if total.IsZero() && n >= 200 && !t.Failed() {
			t.Errorf("the schedules had no %s, so they show too little", field.Name)
		}
	}
}

func TestNoScheduleBreaksAPromise(t *testing.T) {
	if *schedules > 1 {
		soak(t, *firstSeed, *schedules)
	} else if _, v := Run(*firstSeed, t.Output()); v != nil {
		t.Error(v)
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	play := func(seed uint64) string {
		var log strings.Builder
		counts, _ := Run(seed, &log)
		return fmt.Sprint(&log, counts)
	}
	for seed := range uint64(30) {
		if first := play(seed); first != play(seed) || first == play(seed+100) {
			t.Errorf("seed %d does not have one story of its own", seed)
		}
	}
}
