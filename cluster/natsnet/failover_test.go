package natsnet

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

func TestEitherOrderOfTheTLSHandshakeWorks(t *testing.T) {
	cert, key := newCertificate(t)
	for _, first := range []string{"true", "false", "auto", `"250ms"`, "true, timeout: 0.2"} {
		t.Run(first, func(t *testing.T) {
			t.Parallel()
			s := runServer(t, fmt.Sprintf("tls {cert_file: %q, key_file: %q, handshake_first: %s}", cert, key, first))
			reach(t, start(t, Config{URL: "tls://" + s.address, TLSCAFile: cert}), start(t, Config{URL: s.address, TLSCAFile: cert}))
		})
	}
}

func TestASlowGreetingIsNotTakenForAnythingElse(t *testing.T) {
	t.Parallel()
	slow := newRelay(t, runServer(t, "authorization {token: secret}").address)
	slow.gate.Lock()
	time.AfterFunc(2*greetingWait, slow.gate.Unlock)
	if err := start(t, Config{URL: "secret@" + slow.address}).Wait(within(t)); err != nil {
		t.Error(err)
	}
}

func TestAnAdvertisedServerTakesOverWithTheSameCredentials(t *testing.T) {
	named, namedKey := newCertificate(t, "localhost")
	numbered, numberedKey := newCertificate(t)
	ca := write(t, slices.Concat(must[[]byte](t)(os.ReadFile(named)), must[[]byte](t)(os.ReadFile(numbered))))
	secure := func(cert, key string, first bool) string {
		return fmt.Sprintf("tls {cert_file: %q, key_file: %q, handshake_first: %t}", cert, key, first)
	}
	for _, c := range []struct{ name, given, advertised, ca string }{
		{"plain", "", "", ""},
		{"by the name given", secure(named, namedKey, true), secure(named, namedKey, true), ca},
		{"by its own address", secure(named, namedKey, false), secure(numbered, numberedKey, false), ca},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			const login = "\nauthorization {token: \"secret,/@\"}"
			servers := runCluster(t, c.given+login, c.advertised+login)
			config := Config{URL: "nats://secret%2C%2F%40@" + strings.Replace(servers[0].address, "127.0.0.1", "localhost", 1), TLSCAFile: c.ca}
			from, to := start(t, config), start(t, config)
			reach(t, from, to)
			servers[0].Shutdown()
			awaitServer(t, from, servers[1].address)
			reach(t, from, to)
			if s := fmt.Sprint(from.Status()); strings.Contains(s, "secret") {
				t.Error(s)
			}
		})
	}
}

func TestLameDuckModeMovesAClientWithoutLosingAFrame(t *testing.T) {
	t.Parallel()
	servers := runCluster(t, "", "")
	moving, staying := start(t, Config{URL: servers[0].address}), start(t, Config{URL: servers[1].address})
	boxes := []*mailbox{listen(t, moving, "x"), listen(t, staying, "y")}
	reach(t, moving, staying)
	reach(t, staying, moving)
	go servers[0].LameDuckShutdown()
	sent := 0
	eventually(t, "the client leaves", func() bool {
		staying.Send("x", []byte(strconv.Itoa(sent)))
		moving.Send("y", []byte(strconv.Itoa(sent)))
		sent++
		return servers[0].NumClients() == 0
	})
	for _, box := range boxes {
		eventually(t, "each frame arrives once", func() bool { return len(box.all()) == sent })
	}
}

func TestOneServerThatAdmitsIsEnough(t *testing.T) {
	for name, conf := range map[string]string{
		"full":        "max_connections: -1",
		"password":    "authorization {user: u, password: other}",
		"permissions": permitting(`publish: "other.>"`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			servers := runCluster(t, conf, permitting(""))
			to := start(t, Config{URL: "u:secret@" + servers[1].address})
			reach(t, start(t, Config{URL: "u:secret@" + servers[0].address}), to) // it advertises the other
			reach(t, start(t, Config{URL: "u:secret@" + servers[0].address + ",u:secret@" + servers[1].address}), to)
		})
	}
}

func TestAServerThatNeverAnswersDoesNotHoldUpTheNext(t *testing.T) {
	t.Parallel()
	s := runServer(t, "")
	frozen := newRelay(t, s.address)
	frozen.gate.Lock()
	defer frozen.gate.Unlock()
	began := time.Now()
	awaitServer(t, start(t, Config{URL: strings.Repeat(frozen.address+",", 3) + s.address}), s.address)
	if took := time.Since(began); took > handshakeTimeout {
		t.Errorf("it took %v", took)
	}
}

func TestAServerThatStallsKeepsItsClient(t *testing.T) {
	t.Parallel()
	s := runServer(t, "")
	stalling := newRelay(t, s.address)
	tr := start(t, Config{URL: stalling.address, Lease: time.Second})
	box := listen(t, tr, "x")
	peer := start(t, Config{URL: s.address})
	reach(t, peer, tr)
	stalling.gate.Lock()
	peer.Send("x", nil)
	s.awaitDials(1) // it looks for another
	stalling.gate.Unlock()
	reach(t, peer, tr)
	if len(box.all()) != 1 {
		t.Error("a frame was lost")
	}
	// The first connection's id is the lowest.
	eventually(t, "the second connection is dropped", func() bool {
		conns := must[*server.Connz](t)(s.Connz(nil)).Conns
		return len(conns) == 2 && conns[0].Name == tr.name
	})
}

func TestRedialsDoNotStorm(t *testing.T) {
	t.Parallel()
	l := must[net.Listener](t)(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	var dials atomic.Int64
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			dials.Add(1)
			conn.Close()
		}
	}()
	began := time.Now()
	start(t, Config{URL: l.Addr().String()})
	eventually(t, "seven dials", func() bool { return dials.Load() >= 7 })
	if took := time.Since(began); took < maxPause {
		t.Errorf("seven dials in %v", took)
	}
}
