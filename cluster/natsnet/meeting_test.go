package natsnet

import (
	"context"
	"sync"
	"testing"

	"github.com/convene-go/convene/cluster"
	"github.com/convene-go/convene/hypergraph"
)

// BenchmarkMeeting is the whole path of an empty meeting in one process, and so in one
// profile: the members, a connection for each, and the server.
func BenchmarkMeeting(b *testing.B) {
	for _, shape := range []string{"ring:2", "ring:3:3", "ring:16", "ring:16:3"} {
		b.Run(shape, func(b *testing.B) {
			g := must[*hypergraph.Graph](b)(hypergraph.Generate(shape))
			config := Config{Servers: freeAddresses(b, 1)}
			serving := start(b, config)
			var members []*cluster.Member[int]
			for id := range hypergraph.MemberID(g.NumMembers()) {
				transport := start(b, config)
				awaitServers(b, 1, transport)
				m := must[*cluster.Member[int]](b)(cluster.Join(g, g.MemberName(id), transport, cluster.JSON[int](), cluster.WithCleanStart()))
				defer m.Close()
				reach(b, serving, transport)
				members = append(members, m)
			}
			ctx, cancel := context.WithCancel(b.Context())
			met := make(chan struct{}, 1)
			var meeting sync.WaitGroup
			for _, member := range members {
				meeting.Go(func() {
					for m, err := member.Meet(ctx, 0); err == nil; m, err = member.Meet(ctx, 0) {
						if m.Members()[0] == member.Name() {
							select {
							case met <- struct{}{}:
							case <-ctx.Done():
							}
						}
						_ = m.Leave(ctx) // it fails only at the end
					}
				})
			}
			b.ReportAllocs()
			for b.Loop() {
				<-met
			}
			cancel()
			meeting.Wait()
			var frames uint64
			for _, m := range members {
				frames += m.Status().Sent
			}
			b.ReportMetric(float64(frames)/float64(b.N), "frames/op")
		})
	}
}
