package node_test

import (
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/ledger"
	"github.com/convene-go/convene/internal/result"
)

func TestMalformedFramesAreCountedAndDropped(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		sound := gossip.Pack(&gossip.Frame{Kind: gossip.ByeFrame, From: r.agents["b"].Boot()})
		for _, data := range [][]byte{
			{}, []byte("hello"), sound[:len(sound)-1], append([]byte{sound[0] + 1}, sound[1:]...),
			gossip.Pack(&gossip.Frame{Kind: 99, From: 1}), gossip.Pack(&gossip.Frame{Kind: gossip.RequestFrame, From: 1, Body: []byte{sound[0], 0xff}}),
		} {
			r.medium.Send(gossip.Address("a"), data)
		}
		r.pass(0)
		r.expect("a", "a+b", "ready")
		if text := r.agents["a"].scrape(); !strings.Contains(text, `convene_fleet_frames_total{fate="malformed"} 6`+"\n") {
			r.Errorf("metrics:\n%s", text)
		}
	})
}

// fields is a message whose type is private, by the numbers of its fields.
type fields map[int]any

func addSeeds(f *testing.F) {
	p := parse(f, pairs)
	record := &result.Record{Key: result.Key{Committee: p.Identity(1), Fence: 2, Member: "c"}, Result: resultOf(result.Failed)}
	f.Add(gossip.Pack(&gossip.Frame{Kind: gossip.NameFrame, From: 5, Member: "a", Since: time.Unix(1, 0)}))
	f.Add(gossip.Pack(&gossip.Frame{Kind: gossip.LinkFrame, From: 5, Link: 1, Echo: 1, Seq: 1, Ack: 1, More: true, Body: []byte{1}}))
	f.Add(gossip.Pack(&fields{1: 2, 2: 1, 3: []string{"b"}})) // a request for records
	// Parcels: a greeting, notes, records, and the end of the history.
	hello := fields{1: []string{"c", "a", "z"}, 2: true, 3: p.Describe(), 4: p.CommandDigest()}
	f.Add(gossip.Pack(&fields{1: hello, 3: []*result.Record{record}, 4: true}))
	f.Add(gossip.Pack(&fields{3: []*result.Record{record}, 2: []result.Note{{Topic: result.Next, Subject: "x", Version: 1}}}))
	f.Add(gossip.Pack(&fields{3: []*result.Record{nil}}))
}

// FuzzFrames gives an agent the same bytes as a frame, as a request, and as each
// parcel of an open link. It must neither panic nor lose what it has recorded.
func FuzzFrames(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		simulate(t, pairs, func(r *rig) {
			a := r.start("a,b")
			r.meet("a+b", result.Succeeded)
			for _, fr := range []gossip.Frame{
				{Kind: gossip.LinkFrame, Link: 1},
				{Kind: gossip.LinkFrame, Link: 1, Echo: 1, Seq: 1, Body: data},
				{Kind: gossip.LinkFrame, Link: 1, Echo: 1, Seq: 2, Body: data},
				{Kind: gossip.PausesFrame, Body: data},
				{Kind: gossip.RequestFrame, Link: 1, Body: data},
			} {
				fr.From = 5
				r.medium.Send(gossip.AllAgents, gossip.Pack(&fr))
				r.pass(0)
			}
			r.medium.Send(gossip.AllAgents, data)
			r.pass(time.Second)
			s := a.server.Snapshot()
			// Only a member that starts over may void a success.
			if !strings.Contains(string(data), string(result.Epoch)) && s.Committees[0].State != ledger.Succeeded {
				r.Fatalf("%+v", s.Committees[0])
			}
		})
	})
}
