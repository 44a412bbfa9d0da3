package elect_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/convene-go/convene/elect"
)

// "convene check --election N" searches every interleaving. These tests run the
// atomic swap itself.

func Example() {
	const n = 5
	bits := make(elect.Bits, n)
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			if elect.Run(bits, n, i) {
				fmt.Println("elected")
			}
		})
	}
	wg.Wait()
	// Output: elected
}

func TestExactlyOneOfThoseWhoRunIsElected(t *testing.T) {
	for n := 1; n <= 7; n++ {
		for runners := 1; runners < 1<<n; runners++ {
			bits := make(elect.Bits, n)
			var winners atomic.Int32
			var wg sync.WaitGroup
			for i := range n {
				wg.Go(func() {
					if runners>>i&1 == 1 && elect.Run(bits, n, i) {
						winners.Add(1)
					}
				})
			}
			wg.Wait()
			if winners.Load() != 1 {
				t.Errorf("%d winners among runners %b of %d", winners.Load(), runners, n)
			}
		}
	}
}

type recorder []int

func (r *recorder) Enter(j int) bool {
	*r = append(*r, j)
	return true
}

func TestAProcessEntersEveryPrimaryButItsOwn(t *testing.T) {
	for _, c := range []struct {
		n, i int
		want string
	}{{1, 0, "[]"}, {2, 0, "[0]"}, {2, 1, "[0]"}, {3, 0, "[1 2]"}, {3, 2, "[0 1]"}, {5, 3, "[0 1 2 4]"}} {
		var entered recorder
		if !elect.Run(&entered, c.n, c.i) || fmt.Sprint(entered) != c.want {
			t.Errorf("process %d of %d, running alone, entered %v; want %s and a win", c.i, c.n, entered, c.want)
		}
	}
}

func TestTheWinnerMayStartAfterALoserHasFinished(t *testing.T) {
	bits := make(elect.Bits, 3)
	slow := elect.NewCandidate(3, 2)
	slow = slow.After(bits.Enter(0))
	loser, winner := elect.Run(bits, 3, 1), elect.Run(bits, 3, 0)
	if elected, settled := slow.After(bits.Enter(1)).Decision(); loser || !winner || elected || !settled {
		t.Errorf("elected: 0 %v, 1 %v, 2 %v; want only 0", winner, loser, elected)
	}
}
