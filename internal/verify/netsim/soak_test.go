package netsim

import (
	"reflect"
	"testing"

	"github.com/convene-go/convene"
)

var allPolicies = []convene.Policy{convene.Concurrent, convene.MemberFair, convene.CommitteeFair, convene.LocalFair}

func soak(t *testing.T, o SoakOptions) *SoakReport {
	t.Helper()
	r := Soak(t.Context(), o)
	for _, f := range r.Failures {
		t.Errorf("violation of %s: %s\nreplay it with: convene simulate --network --runs 1 --seed %d --policy %v", f.Property, f.Detail, f.Seed, f.Policy)
	}
	return r
}

func TestNoScheduleOfFaultsBreaksAGuarantee(t *testing.T) {
	r := soak(t, SoakOptions{Policies: allPolicies, Seed: 1, Runs: 32})
	if r.Runs != 32 || min(r.Meetings, r.Faults, r.Lost, r.Exchanges, r.Ballots) == 0 {
		t.Errorf("the schedules leave something untried: %+v", r)
	}
}

func TestASeedReplaysItsSchedule(t *testing.T) {
	o := SoakOptions{Policies: allPolicies, Seed: 40, Runs: 4}
	var alone SoakReport
	for i, policy := range allPolicies {
		alone.Add(soak(t, SoakOptions{Policies: []convene.Policy{policy}, Seed: o.Seed + uint64(i), Runs: 1}).Traffic)
	}
	if together := soak(t, o); !reflect.DeepEqual(together.Traffic, alone.Traffic) {
		t.Errorf("together %+v, one by one %+v", together.Traffic, alone.Traffic)
	}
}

func BenchmarkSchedule(b *testing.B) {
	for seed := uint64(0); b.Loop(); seed++ {
		newSchedule(b.Context(), nil, machinePolicy(allPolicies[seed%4]), seed).endure()
	}
}
