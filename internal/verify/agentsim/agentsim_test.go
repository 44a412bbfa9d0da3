package agentsim

import (
	"flag"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schedule")
	schedules = flag.Uint64("schedules", 150, "how many schedules to run; with 1, all that happens is printed")
	promise   = flag.String("promise", "", "look only for a schedule that breaks this promise")
	kind      = flag.String("kind", "", "skip the seeds whose plan is not of this kind: plain, limited or rolling; those from 1000000000 on are testing")
	survey    = flag.Bool("survey", false, "go on after a schedule has failed")
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // next to nothing stays alive, so the collector would run all the time
	m.Run()
}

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
			for i := next.Add(1) - 1; i < n && (*survey || !t.Failed()); i = next.Add(1) - 1 {
				if *kind != "" && Kind(*kind) != KindOf(first+i) {
					continue
				}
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
		if total.IsZero() && n >= 2000 && *kind == "" && (field.Name == "Retests") == (KindOf(first) == Testing) && !t.Failed() {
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

func TestFollowUpsSurviveFaults(t *testing.T) { soak(t, FirstTestingSeed, 50) }

// Each of these has shown a fault that fewer than one schedule in a thousand shows. A change to how
// schedules are drawn gives them other stories.
func TestRareSchedulesBreakNoPromise(t *testing.T) {
	for _, seed := range []uint64{
		158, 1406, 12224, 18698, 21663, 22829, 24606, 25328, 29974, 32673, 33738, 37601, 38226, 59356, 70984, 74058,
		157323, 160516, 184621, 186826, 192148,
		1000002574, 1000005943, 1000006460, 1000012700, 1000022511, 1000024726,
	} {
		if _, v := Run(seed, nil); v != nil {
			t.Errorf("seed %d: %v", seed, v)
		}
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	play := func(seed uint64) string {
		var log strings.Builder
		counts, _ := Run(seed, &log)
		return fmt.Sprint(&log, counts)
	}
	for seed := range uint64(20) {
		if first := play(seed); first != play(seed) || first == play(seed+100) {
			t.Errorf("seed %d does not have one story of its own", seed)
		}
	}
}
