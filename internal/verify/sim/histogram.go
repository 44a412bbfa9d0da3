package sim

import (
	"math"
	"math/bits"
)

// histogram counts times in constant memory. It keeps their leading bits, so it is
// exact below 4,096 rounds and at most 0.05% low above.
type histogram struct {
	counts []int64
	total  int64
	most   Rounds
}

const (
	keptBits = 12
	octave   = 1 << (keptBits - 1) // buckets from one power of two to the next
)

func (h *histogram) add(r Rounds) {
	dropped := max(bits.Len64(uint64(r))-keptBits, 0)
	i := dropped*octave + int(r>>dropped)
	if i >= len(h.counts) {
		h.counts = append(h.counts, make([]int64, i+1-len(h.counts))...)
	}
	h.counts[i]++
	h.total, h.most = h.total+1, max(h.most, r)
}

// quantile returns the least time that the given share of the times do not exceed.
func (h *histogram) quantile(share float64) Rounds {
	rank := int64(math.Ceil(share * float64(h.total)))
	for i, count := range h.counts {
		rank -= count
		if rank <= 0 {
			dropped := max(i/octave-1, 0)
			return Rounds(i-dropped*octave) << dropped
		}
	}
	return 0
}
