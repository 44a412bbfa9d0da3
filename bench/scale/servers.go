package scale

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// servers is a NATS cluster in this process, on free loopback ports.
type servers struct {
	options []*server.Options
	running []*server.Server
}

func startServers(n int) (*servers, error) {
	var ports []int
	var listeners []net.Listener
	for range 2 * n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		listeners, ports = append(listeners, l), append(ports, l.Addr().(*net.TCPAddr).Port)
	}
	for _, l := range listeners {
		l.Close()
	}
	s := &servers{running: make([]*server.Server, n)}
	for i := range n {
		o := &server.Options{Host: "127.0.0.1", Port: ports[i], NoSigs: true, NoLog: true, LameDuckDuration: 3 * time.Second, LameDuckGracePeriod: time.Second}
		if n > 1 {
			o.Cluster = server.ClusterOpts{Name: "bench", Host: "127.0.0.1", Port: ports[n+i]}
			for _, port := range ports[n:] {
				o.Routes = append(o.Routes, &url.URL{Scheme: "nats", Host: fmt.Sprint("127.0.0.1:", port)})
			}
		}
		s.options = append(s.options, o)
		if err := s.start(i); err != nil {
			s.stop()
			return nil, err
		}
	}
	return s, nil
}

func (s *servers) start(i int) (err error) {
	if s.running[i], err = server.NewServer(s.options[i].Clone()); err != nil {
		return err
	}
	s.running[i].Start()
	if !s.running[i].ReadyForConnections(10 * time.Second) {
		return errors.New("a NATS server did not come up")
	}
	return nil
}

// restart stops a server, with or without warning its clients, and starts it again after a pause.
func (s *servers) restart(i int, lameDuck bool, pause time.Duration) error {
	if lameDuck {
		s.running[i].LameDuckShutdown()
	}
	s.running[i].Shutdown()
	s.running[i].WaitForShutdown()
	time.Sleep(pause)
	return s.start(i)
}

func (s *servers) stop() {
	for _, each := range s.running {
		if each != nil {
			each.Shutdown()
		}
	}
}

// key returns the plan's key for this cluster.
func (s *servers) key() string {
	var urls []string
	for _, o := range s.options {
		urls = append(urls, fmt.Sprint("nats://127.0.0.1:", o.Port))
	}
	return fmt.Sprintf("cluster: {url: %q}", strings.Join(urls, ","))
}

// traffic is what the present clients have published, and what this process has spent on it.
type traffic struct {
	messages, bytes int64
	cpu             time.Duration
}

func (s *servers) traffic() (t traffic) {
	for _, each := range s.running {
		if list, err := each.Connz(&server.ConnzOptions{Limit: math.MaxInt32}); err == nil {
			for _, c := range list.Conns {
				t.messages, t.bytes = t.messages+c.InMsgs, t.bytes+c.InBytes
			}
		}
	}
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	t.cpu = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	return t
}

func (t traffic) since(before traffic) traffic {
	return traffic{t.messages - before.messages, t.bytes - before.bytes, t.cpu - before.cpu}
}
