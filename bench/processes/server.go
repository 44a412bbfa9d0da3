package processes

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// server is a process that the benchmark has started on a free loopback port.
type server struct {
	address string
	process *os.Process
	ended   chan struct{}
}

// freeAddresses returns n different loopback addresses on which nobody listened just now.
func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}

// startServers starts NATS, etcd and Redis with their files in dir. Those that it
// returns must be stopped, even if there is an error.
func startServers(ctx context.Context, dir string) (map[string]*server, error) {
	addresses, err := freeAddresses(4)
	if err != nil {
		return nil, err
	}
	natsAt, etcdAt, peerURL, redisAt := addresses[0], addresses[1], "http://"+addresses[2], addresses[3]
	_, redisPort, _ := net.SplitHostPort(redisAt)
	nats, err := workerCommand(ctx, assignment{Role: "nats server", Server: natsAt, Generator: "ring:2"})
	if err != nil {
		return nil, err
	}
	if _, err := nats.StdinPipe(); err != nil { // it serves while it waits for a window
		return nil, err
	}
	etcd := exec.CommandContext(ctx, "etcd", "--data-dir", filepath.Join(dir, "etcd"),
		"--listen-client-urls", "http://"+etcdAt, "--advertise-client-urls", "http://"+etcdAt,
		"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL, "--initial-cluster", "default="+peerURL)
	etcd.Env = []string{} // ETCD_ variables could join it to a real cluster
	redis := exec.CommandContext(ctx, "redis-server", "--bind", "127.0.0.1", "--port", redisPort, "--dir", dir, "--save", "")

	servers := map[string]*server{}
	for _, s := range []struct {
		name, address string
		command       *exec.Cmd
	}{{"nats", natsAt, nats}, {"etcd", etcdAt, etcd}, {"redis", redisAt, redis}} {
		started, err := startServer(s.command, s.address)
		if err != nil {
			return servers, fmt.Errorf("starting %s (on Debian, install etcd-server and redis-server): %w", s.name, err)
		}
		servers[s.name] = started
	}
	return servers, nil
}

func startServer(command *exec.Cmd, address string) (*server, error) {
	var log bytes.Buffer
	command.Stdout, command.Stderr = &log, &log
	if err := command.Start(); err != nil {
		return nil, err
	}
	s := &server{address, command.Process, make(chan struct{})}
	go func() {
		_ = command.Wait() // it ends by being killed
		close(s.ended)
	}()
	for patience := time.After(30 * time.Second); ; {
		select {
		case <-s.ended:
			return nil, fmt.Errorf("it did not come up:\n%s", &log)
		case <-patience:
			s.stop()
		case <-time.After(20 * time.Millisecond):
			if conn, err := net.Dial("tcp", address); err == nil {
				return s, conn.Close()
			}
		}
	}
}

func (s *server) stop() {
	_ = s.process.Kill() // it may have ended already
	<-s.ended
}

// cpu returns the processor time that the server has used, if the system is Linux.
func (s *server) cpu() (used time.Duration, known bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.process.Pid))
	if err != nil {
		return 0, false
	}
	// After the name in brackets, the 12th and 13th fields are in hundredths of a second.
	for _, field := range strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))[11:13] {
		ticks, err := strconv.Atoi(field)
		if err != nil {
			return 0, false
		}
		used += time.Duration(ticks) * 10 * time.Millisecond
	}
	return used, true
}
