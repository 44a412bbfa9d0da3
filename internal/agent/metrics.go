package agent

import (
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/convene-go/convene/cluster"
)

func (a *Agent) serveMetrics(l net.Listener) {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", a.metrics.Handler(a.node, a.Activities, a.networkMetrics()...))
	a.scrapes = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	go a.scrapes.Serve(l) //nolint:errcheck // it ends with Close
}

func (a *Agent) networkMetrics() []prometheus.Collector {
	if a.network == nil {
		return nil
	}
	frames := func(fate string, count func(cluster.Status) uint64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{
			Name: "convene_protocol_frames_total", Help: "Frames that arrange and hold meetings, by fate.", ConstLabels: prometheus.Labels{"fate": fate},
		}, func() (sum float64) {
			for _, loop := range a.running() {
				sum += float64(count(loop.Status()))
			}
			return sum
		})
	}
	servers := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "convene_servers_connected", Help: "NATS servers to which this agent is connected.",
	}, func() (n float64) {
		for _, server := range a.network.Status().Servers {
			if server.Err == nil {
				n++
			}
		}
		return n
	})
	return []prometheus.Collector{
		servers,
		frames("sent", func(s cluster.Status) uint64 { return s.Sent }),
		frames("received", func(s cluster.Status) uint64 { return s.Received }),
		frames("malformed", func(s cluster.Status) uint64 { return s.Malformed }),
	}
}
