package fleet

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/convene-go/convene/internal/result"
)

func TestMalformedFramesAreCountedAndDropped(t *testing.T) {
	simulate(t, pairs, func(r *rig) {
		r.startAll()
		sound := pack(&frame{Kind: byeFrame, From: r.agents["b"].boot})
		for _, data := range [][]byte{
			{}, []byte("hello"), sound[:len(sound)-1], append([]byte{version + 1}, sound[1:]...),
			pack(&frame{Kind: 99, From: 1}), pack(&frame{Kind: requestFrame, From: 1, Body: []byte{version, 0xff}}),
		} {
			r.medium.Send(memberAddress("a"), data)
		}
		r.pass(0)
		r.expect("a", "a+b", "ready")
		w := httptest.NewRecorder()
		r.agents["a"].Metrics().ServeHTTP(w, httptest.NewRequest("GET", "/metrics", nil))
		if !strings.Contains(w.Body.String(), `convene_fleet_frames_total{fate="malformed"} 6`+"\n") {
			r.Errorf("metrics:\n%s", w.Body)
		}
	})
}

func addSeeds(f *testing.F) {
	p := parse(f, pairs)
	record := &result.Record{Key: result.Key{Committee: p.Identity(1), Fence: 2, Member: "c"}, Result: resultOf(result.Failed)}
	f.Add(pack(&frame{Kind: claimFrame, From: 5, Member: "a", Since: time.Unix(1, 0)}))
	f.Add(pack(&frame{Kind: linkFrame, From: 5, Link: 1, Echo: 1, Seq: 1, Ack: 1, More: true, Body: []byte{1}}))
	f.Add(pack(&request{Op: recordsOp, After: 1, Also: []string{"b"}}))
	hello := &greeting{Members: []string{"c", "a", "z"}, Keeper: true, Plan: p.Describe(), Commands: p.CommandDigest()}
	f.Add(pack(&parcel{Greeting: hello, Records: []*result.Record{record}, Synced: true}))
	f.Add(pack(&parcel{Records: []*result.Record{record}, Notes: []result.Note{{Topic: result.Next, Subject: "x", Version: 1}}}))
	f.Add(pack(&parcel{Records: []*result.Record{nil}}))
}

// FuzzDecoder demands that whatever decodes can be passed on, and decodes again.
func FuzzDecoder(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		relay[frame](t, data)
		relay[parcel](t, data)
		relay[request](t, data)
		relay[answer](t, data)
	})
}

func relay[T any](t *testing.T, data []byte) {
	if v, err := unpack[T](data); err == nil {
		_, err = unpack[T](pack(v))
		must(t, err)
	}
}

// FuzzFrames gives an agent the same bytes as a frame, as a request, and as each
// parcel of an open link. It must neither panic nor lose what it has recorded.
func FuzzFrames(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		simulate(t, pairs, func(r *rig) {
			a := r.start("a,b")
			r.meet("a+b", result.Succeeded)
			for _, fr := range []frame{
				{Kind: linkFrame, Link: 1},
				{Kind: linkFrame, Link: 1, Echo: 1, Seq: 1, Body: data},
				{Kind: linkFrame, Link: 1, Echo: 1, Seq: 2, Body: data},
				{Kind: controlsFrame, Body: data},
				{Kind: requestFrame, Link: 1, Body: data},
			} {
				fr.From = 5
				r.medium.Send(allAgents, pack(&fr))
				r.pass(0)
			}
			r.medium.Send(allAgents, data)
			r.pass(time.Second)
			s, err := a.Snapshot()
			must(r, err)
			// Only a member that starts over may void a success.
			if !strings.Contains(string(data), string(result.Epoch)) && len(s.Committees[0].Attempts) == 0 {
				r.Fatalf("%+v", s.Committees[0])
			}
		})
	})
}
