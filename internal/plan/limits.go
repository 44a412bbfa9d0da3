package plan

import (
	"math"
	"regexp"
	"strconv"
	"time"
)

const (
	defaultGateEvery = 10 * time.Second
	maxMemberLimit   = 1000
	maxLockName      = 128
)

// readLimits reads how many jobs may run at once, except for the limits of groups.
func (p *Plan) readLimits(limits, lock value) {
	get := limits.fields(limitsKeys, "say what is limited, as in 'limits: {total: 10}' or 'limits: {member: 2, host: 3}'")
	p.Limits = Limits{
		Member: get("member").number(0, 1, maxMemberLimit),
		Host:   get("host").number(0, 1, maxNumber),
		Total:  get("total").number(0, 1, maxNumber),
	}
	if p.Rolls() && p.Limits.Member > 1 {
		get("member").fail("remove it; limits.total bounds the jobs of the whole plan", "with 'each: %s' a %[1]s has only one job", p.Each)
	}
	if p.Lock = lock.word(); len(p.Lock) > maxLockName {
		lock.fail("shorten it", "it has more than %d bytes", maxLockName)
	}
}

// readStops reads when jobs are held back, and who is told. It returns max_failures, which may
// depend on the number of committees.
func (p *Plan) readStops(get func(string) value) quota {
	p.Gate = get("gate").command()
	p.GateEvery = get("gate_every").duration(defaultGateEvery, 10*time.Millisecond)
	if p.Gate == nil && get("gate_every").given() {
		get("gate_every").fail("add a gate, or remove the key", "there is no gate to ask")
	}
	p.GiveUpAfter = get("give_up_after").number(0, 1, maxNumber)
	p.Notify = get("notify").commandWith(notifyVariables)
	if p.Rolls() && !get("max_failures").given() {
		return quota{count: 1}
	}
	return get("max_failures").quota()
}

// quota is a count, or else a share of some whole. The zero value is none.
type quota struct{ count, perMillion int }

// of rounds up, so that a share of anything is at least 1.
func (q quota) of(whole int) int {
	return q.count + int((int64(q.perMillion)*int64(whole)+999_999)/1_000_000)
}

var percentage = regexp.MustCompile(`^(\d{1,3}(?:\.\d{1,4})?) ?%$`)

func (v value) quota() quota {
	const remedy = "write a count from 1, which halts at the first failure, or a percentage of the committees up to 100%"
	text := v.scalar(remedy)
	if !v.given() {
		return quota{}
	}
	if n, ok := wholeNumber(text); ok && 0 < n && n <= maxNumber {
		return quota{count: n}
	}
	if match := percentage.FindStringSubmatch(text); match != nil {
		if share, _ := strconv.ParseFloat(match[1], 64); 0 < share && share <= 100 {
			return quota{perMillion: int(math.Round(share * 10_000))}
		}
	}
	v.fail(remedy, "%q is not allowed", clip(text))
	return quota{}
}
