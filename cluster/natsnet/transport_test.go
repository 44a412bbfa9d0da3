package natsnet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"pgregory.net/rapid"

	"github.com/convene-go/convene/cluster"
	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

func TestEachFrameArrivesOnceThoughThreeServersCarryIt(t *testing.T) {
	config := Config{Servers: freeAddresses(t, 3), KeyFile: keyFile(t)}
	all := []*Transport{start(t, config), start(t, config), start(t, config)}
	awaitServers(t, 3, all...)
	var boxes []*mailbox
	for i, tr := range all {
		if got := tr.Status().Embedded; got != config.Servers[i] {
			t.Fatalf("process %d runs %q, want %q", i, got, config.Servers[i])
		}
		boxes = append(boxes, listen(t, tr, "all"))
		reach(t, all[0], tr)
	}
	want := []string{"", strings.Repeat("x", cluster.MaxFrame)}
	for i := range 200 {
		want = append(want, strconv.Itoa(i))
	}
	for _, frame := range want {
		all[0].Send("all", []byte(frame))
	}
	slices.Sort(want)
	for i, box := range boxes {
		eventually(t, "all frames arrive", func() bool { return len(box.all()) >= len(want) })
		reach(t, all[0], all[i])
		if got := slices.Sorted(slices.Values(box.all())); !slices.Equal(got, want) {
			t.Errorf("process %d got %d frames, want the %d sent", i, len(got), len(want))
		}
	}
}

func TestAClientMayStartBeforeAnyServer(t *testing.T) {
	servers := freeAddresses(t, 2)
	early := start(t, Config{Servers: servers, Guest: true})
	box := listen(t, early, "early")
	early.Send("early", []byte("from itself"))
	if s := early.Status(); s.Embedded != "" || s.Sent != 1 || s.Dropped != 1 || len(box.all()) != 1 {
		t.Errorf("alone: status %+v, frames %q", s, box.all())
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := early.Wait(ended); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), servers[1]) {
		t.Errorf("Wait without a server: %v", err)
	}
	late := start(t, Config{Servers: servers})
	if err := early.Wait(within(t)); err != nil {
		t.Fatal(err)
	}
	reach(t, late, early)
	late.Send("early", []byte("from afar"))
	eventually(t, "the early listener hears", func() bool { return len(box.all()) == 2 })
}

func TestAServerComesBackWhenItsProcessGoes(t *testing.T) {
	config := Config{Servers: freeAddresses(t, 1), KeyFile: keyFile(t)}
	first, second, third := start(t, config), start(t, config), start(t, config)
	reach(t, second, third)
	first.Close()
	reach(t, second, third)
	if a, b := second.Status().Embedded, third.Status().Embedded; a+b != config.Servers[0] {
		t.Errorf("the survivors run %q and %q", a, b)
	}
}

func TestAFrozenServerDelaysNobody(t *testing.T) {
	servers := freeAddresses(t, 2)
	start(t, Config{Servers: servers[:1]})
	start(t, Config{Servers: servers[1:]})
	frozen := newRelay(t, servers[0])
	config := Config{Servers: []string{frozen.address, servers[1]}, Guest: true}
	from, to := start(t, config), start(t, config)
	awaitServers(t, 2, from, to)
	frozen.gate.Lock()
	defer frozen.gate.Unlock()

	// Fill the socket and then the queue. The lease outlasts the test, so the link stays stuck.
	stuck, big := from.links[0], make([]byte, cluster.MaxFrame)
	eventually(t, "the frozen server's queue fills", func() bool {
		for range 8 {
			from.Send("nobody", big)
		}
		return stuck.queued.Load() > queueBytes-cluster.MaxFrame-headerSize
	})
	from.Send("nobody", big)
	if n := stuck.queued.Load(); n > queueBytes {
		t.Errorf("%d bytes are queued", n)
	}
	reach(t, from, to)
	reach(t, to, from)
	from.Close()
}

func TestASilentServerOfAClusterIsLeftForAnother(t *testing.T) {
	servers := freeAddresses(t, 1)
	peer := start(t, Config{Servers: servers})
	relays := []*relay{newRelay(t, servers[0]), newRelay(t, servers[0])}
	tr := start(t, Config{URL: relays[0].address + ", nats://" + relays[1].address, Lease: time.Second})
	reach(t, peer, tr)
	for _, r := range relays {
		if slices.Contains(tr.Status().Servers, Server{Address: "nats://" + r.address}) {
			r.gate.Lock()
			defer r.gate.Unlock()
			break
		}
	}
	reach(t, peer, tr)
}

func TestAnyTextIsAnAddressOrNamespaceOfItsOwn(t *testing.T) {
	long := strings.Repeat("é", 3000)
	texts := []string{"", "a", "a.b", "a%2eb", "a..b", "*", ">", "a b", "a\r\nPUB x 0", "\xff", long, long + "!"}
	servers := freeAddresses(t, 1)
	for _, namespace := range []string{"", ">", long} {
		stranger := start(t, Config{Servers: servers, Namespace: namespace + "x"})
		overheard := listen(t, stranger, "a")
		config := Config{Servers: servers, Namespace: namespace}
		from, to := start(t, config), start(t, config)
		var boxes []*mailbox
		for _, text := range texts {
			boxes = append(boxes, listen(t, to, text))
		}
		reach(t, from, to)
		for i, text := range texts {
			from.Send(text, []byte{byte(i)})
		}
		reach(t, from, to)
		for i, box := range boxes {
			if got := box.all(); !slices.Equal(got, []string{string([]byte{byte(i)})}) {
				t.Errorf("address %.20q got %q", texts[i], got)
			}
		}
		reach(t, start(t, Config{Servers: servers, Namespace: namespace + "x"}), stranger)
		if got := overheard.all(); len(got) > 0 {
			t.Errorf("another namespace heard %q", got)
		}
	}
}

func TestTokensAreDistinctAndHarmless(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("%2e.="))))
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		if got := token(a); got == "" || len(got) > 3*maxPlainToken || strings.ContainsAny(got, ".*> \t\r\n") || (got == token(b)) != (a == b) {
			t.Fatalf("tokens %q and %q", got, token(b))
		}
	})
}

func TestAnAnswerToTheFirstFrameAfterListenIsHeard(t *testing.T) {
	config := Config{Servers: freeAddresses(t, 1)}
	echo, asker := start(t, config), start(t, config)
	must[func()](t)(echo.Listen("echo", func(replyTo []byte) { echo.Send(string(replyTo), nil) }))
	reach(t, asker, echo)
	for i := range 50 {
		box := listen(t, asker, strconv.Itoa(i))
		asker.Send("echo", []byte(strconv.Itoa(i)))
		eventually(t, "the answer arrives", func() bool { return len(box.all()) == 1 })
		box.stop()
	}
}

func TestStoppingOneListenerLeavesTheOther(t *testing.T) {
	config := Config{Servers: freeAddresses(t, 1)}
	from, to := start(t, config), start(t, config)
	gone, stays := listen(t, to, "x"), listen(t, to, "x")
	gone.stop()
	gone.stop()
	reach(t, from, to)
	from.Send("x", nil)
	reach(t, from, to)
	if len(gone.all()) != 0 || len(stays.all()) != 1 {
		t.Errorf("the stopped listener got %d frames, the other %d", len(gone.all()), len(stays.all()))
	}
}

func TestCloseDeliversWhatWasSent(t *testing.T) {
	for _, senderRunsServer := range []bool{false, true} {
		config := Config{Servers: freeAddresses(t, 1), KeyFile: keyFile(t)}
		to, from := start(t, config), start(t, config)
		if senderRunsServer {
			from, to = to, from
		}
		box := listen(t, to, "x")
		reach(t, from, to)
		for range 100 {
			from.Send("x", []byte("last words"))
		}
		from.Close()
		eventually(t, "the last frames arrive", func() bool { return len(box.all()) == 100 })
		from.Send("x", nil)
		if _, err := from.Listen("x", nil); !errors.Is(err, net.ErrClosed) {
			t.Errorf("Listen after Close: %v", err)
		}
	}
}

func TestAServerLingersForClientsButNotForGuestsOrOtherLingerers(t *testing.T) {
	config := Config{Servers: freeAddresses(t, 2)}
	a, b, worker := start(t, config), start(t, config), start(t, config)
	guest := start(t, Config{Servers: config.Servers, Guest: true})
	awaitServers(t, 2, a, b, worker, guest)
	if n := a.Status().Clients; n != 2 {
		t.Errorf("%d clients, want 2", n)
	}
	done := make(chan error, 2)
	for _, serving := range []*Transport{a, b} {
		go func() { done <- serving.Linger(within(t)) }()
	}
	eventually(t, "the servers leave each other", func() bool { return a.Status().Clients == 1 && b.Status().Clients == 1 })
	reach(t, a, worker)
	reach(t, worker, b)
	if len(done) > 0 {
		t.Fatal("a server left while a client needed it")
	}
	worker.Close()
	if err := errors.Join(<-done, <-done); err != nil {
		t.Error(err)
	}
}

func TestWhatIsNotAFrameIsCountedAndDropped(t *testing.T) {
	tr := start(t, Config{Servers: freeAddresses(t, 1), Namespace: "plan"})
	box := listen(t, tr, "x")
	eventually(t, "the subscription", func() bool {
		return tr.embedder.running.Load().GlobalAccount().SubscriptionInterest("convene.plan.x")
	})
	conn := must[*nats.Conn](t)(nats.Connect(tr.Status().Embedded))
	defer conn.Close()
	good := seal(7, []byte("good"))
	for _, data := range [][]byte{nil, good[:5], append([]byte{packetVersion + 1}, good[1:]...), good, good, seal(8, nil)} {
		if err := conn.Publish("convene.plan.x", data); err != nil {
			t.Fatal(err)
		}
	}
	tr.Send("x", make([]byte, cluster.MaxFrame+1))
	eventually(t, "the good frames arrive", func() bool { return slices.Contains(box.all(), "") })
	if s := tr.Status(); s.Sent != 1 || s.Received != 2 || s.Dropped != 4 || !slices.Equal(box.all(), []string{"good", ""}) {
		t.Errorf("status %+v, frames %q", s, box.all())
	}
}

func TestRecentIdsAreRememberedInBoundedMemory(t *testing.T) {
	var r recent
	for id := range uint64(3 * recentSize) {
		if !r.add(id) || id >= recentSize && r.add(id-recentSize) {
			t.Fatalf("wrong at id %d", id)
		}
	}
	if n := len(r.newer) + len(r.older); n > 2*recentSize {
		t.Errorf("%d ids are kept", n)
	}
}

// BenchmarkRoundTrip times two one-way delays between clients of TLS servers.
func BenchmarkRoundTrip(b *testing.B) {
	for _, n := range []int{1, 3} {
		b.Run(fmt.Sprint("servers=", n), func(b *testing.B) {
			config := Config{Servers: freeAddresses(b, n), KeyFile: keyFile(b)}
			for range n {
				start(b, config)
			}
			ping, pong := start(b, config), start(b, config)
			awaitServers(b, n, ping, pong)
			back := make(chan struct{}, 1)
			must[func()](b)(pong.Listen("ping", func(frame []byte) { pong.Send("pong", frame) }))
			must[func()](b)(ping.Listen("pong", func([]byte) { back <- struct{}{} }))
			reach(b, ping, pong)
			frame := bytes.Repeat([]byte{1}, 100)
			for b.Loop() {
				ping.Send("ping", frame)
				<-back
			}
		})
	}
}
