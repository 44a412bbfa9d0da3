package fleet

import (
	"cmp"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/convene-go/convene/internal/result"
)

// metrics never has a member or a committee in a label, so a plan of any size
// gives the same few dozen series.
type metrics struct {
	fleet    *Fleet
	attempts *prometheus.CounterVec
	lengths  prometheus.Histogram
	writes   prometheus.Histogram
	success  prometheus.Gauge
	frames   *prometheus.CounterVec

	sent, received, malformed, dropped prometheus.Counter
}

var (
	committeesMetric = prometheus.NewDesc("convene_committees", "Committees of this process's members, by state in the current period.", []string{"state"}, nil)
	overdueMetric    = prometheus.NewDesc("convene_committees_overdue", "Waiting committees that did not succeed in the previous period either.", nil, nil)
	membersMetric    = prometheus.NewDesc("convene_members", "This process's members, by what they are doing.", []string{"phase"}, nil)
	partnersMetric   = prometheus.NewDesc("convene_partners", "Other agents' members that share a committee with this one's.", []string{"state"}, nil)
	longestMetric    = prometheus.NewDesc("convene_longest_meeting_seconds", "Age of the oldest meeting in progress.", nil, nil)
)

func newMetrics(f *Fleet) *metrics {
	m := &metrics{
		fleet: f,
		attempts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "convene_attempts_total", Help: "Attempts that this process took part in, by outcome.",
		}, []string{"outcome"}),
		lengths: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "convene_attempt_duration_seconds", Help: "How long attempts took.", Buckets: prometheus.ExponentialBuckets(0.1, 4, 11),
		}),
		writes: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "convene_journal_write_seconds", Help: "How long a write took to reach the disk.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 8),
		}),
		success: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "convene_last_success_timestamp_seconds", Help: "When an attempt last succeeded in this process; 0 if none has.",
		}),
		frames: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "convene_fleet_frames_total", Help: "Frames of results, presence and controls, by fate.",
		}, []string{"fate"}),
	}
	m.sent, m.received = m.frames.WithLabelValues("sent"), m.frames.WithLabelValues("received")
	m.malformed, m.dropped = m.frames.WithLabelValues("malformed"), m.frames.WithLabelValues("dropped")
	for _, outcome := range []result.Outcome{result.Succeeded, result.Failed, result.TimedOut, result.Aborted, result.Interrupted} {
		m.attempts.WithLabelValues(string(outcome))
	}
	return m
}

func (m *metrics) concluded(r *result.Record) {
	verdict := cmp.Or(r.Verdict, result.Interrupted)
	if verdict != result.Interrupted {
		verdict = worse("", verdict)
	}
	m.attempts.WithLabelValues(string(verdict)).Inc()
	m.lengths.Observe(time.Since(r.Began).Seconds())
	if verdict == result.Succeeded {
		m.success.SetToCurrentTime()
	}
}

// Metrics serves Prometheus metrics: those in docs/operating.md, and more.
func (f *Fleet) Metrics(more ...prometheus.Collector) http.Handler {
	m, registry := f.metrics, prometheus.NewRegistry()
	registry.MustRegister(m, m.attempts, m.lengths, m.writes, m.success, m.frames)
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(more...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(m, out) }

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	f := m.fleet
	f.mu.Lock()
	host, t := f.host, f.tally
	partners := map[Cause]int{"": 0, Away: 0, PlansDiffer: 0}
	for _, p := range f.peers {
		if p == nil || !p.partner {
			continue
		}
		cause := f.holdupBy(p, nil).Cause
		if cause == "" && len(p.link.dispute.lacking) > 0 {
			cause = PlansDiffer
		}
		partners[cause]++
	}
	f.mu.Unlock()

	gauge := func(desc *prometheus.Desc, n int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(n), labels...)
	}
	for state, n := range map[string]int{"succeeded": t.Succeeded, "failed": t.Failed, "skipped": t.Skipped, "running": t.Running, "waiting": t.Waiting} {
		gauge(committeesMetric, n, state)
	}
	gauge(overdueMetric, t.Overdue)
	for cause, n := range partners {
		gauge(partnersMetric, n, string(cmp.Or(cause, "present")))
	}

	phases := map[Phase]int{}
	var longest time.Duration
	var activities []Activity
	if host != nil {
		activities = host.Activities()
	}
	f.mu.Lock()
	for _, a := range activities {
		if a.Phase == Meeting {
			longest = max(longest, time.Since(a.Since))
		} else if f.paused(a.Member).On {
			a.Phase = Paused
		}
		phases[a.Phase]++
	}
	f.mu.Unlock()
	for _, phase := range []Phase{Idle, Calling, Queued, Meeting, Holding, Draining, Paused} {
		gauge(membersMetric, phases[phase], string(phase))
	}
	out <- prometheus.MustNewConstMetric(longestMetric, prometheus.GaugeValue, longest.Seconds())
}
