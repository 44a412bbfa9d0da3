package processes

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
)

// Both etcd peers only exclude. One process takes all of a committee's members and
// gives them back. The members' own processes are never asked or told, so there is no
// rendezvous, no exchange of values and no closing barrier. In return a claim is on
// disk before it counts. There is one etcd server, so nothing is replicated.
//
// The client is etcd's own, over gRPC. It takes half a minute of processor time to compile,
// but the JSON gateway would slow the peer, and the lock recipe is the one users run.

func etcdSession(w *worker) (*concurrency.Session, error) {
	client, err := etcd.New(etcd.Config{Endpoints: []string{w.Server}, DialTimeout: 10 * time.Second})
	if err != nil {
		return nil, err
	}
	return concurrency.NewSession(client)
}

// etcdLocks takes a lock for each member, in the order of their names so that there is
// no deadlock, and frees them all in one transaction. It sits on the first locks while
// it waits for the last, which idles members that could meet elsewhere. A waiter also
// opens a new watch, which the server catches up only every 100 ms.
func etcdLocks(w *worker) (func(context.Context) error, error) {
	session, err := etcdSession(w)
	if err != nil {
		return nil, err
	}
	committee := w.own()
	var locks []*concurrency.Mutex
	for _, member := range slices.Sorted(slices.Values(committee.Members)) {
		locks = append(locks, concurrency.NewMutex(session, w.Trial+"/"+member))
	}
	release := make([]etcd.Op, len(locks))
	return func(ctx context.Context) error {
		for i, lock := range locks {
			if err := lock.Lock(ctx); err != nil {
				return err
			}
			release[i] = etcd.OpDelete(lock.Key())
		}
		w.met(committee.Name)
		_, err := session.Client().Txn(ctx).Then(release...).Commit()
		return err
	}, nil
}

// etcdTransaction takes all the members or none in one transaction, under a lease. If
// one is taken it waits for that key's deletion, on watches that stay open. There is
// no queue, so a committee can starve.
func etcdTransaction(w *worker) (func(context.Context) error, error) {
	session, err := etcdSession(w)
	if err != nil {
		return nil, err
	}
	client, committee := session.Client(), w.own()
	var free []etcd.Cmp
	var take, look, release []etcd.Op
	freedAt, freed := make([]atomic.Int64, len(committee.Members)), make(chan struct{}, 1)
	for i, member := range committee.Members {
		key := w.Trial + "/" + member
		free = append(free, etcd.Compare(etcd.CreateRevision(key), "=", 0))
		take = append(take, etcd.OpPut(key, committee.Name, etcd.WithLease(session.Lease())))
		look = append(look, etcd.OpGet(key, etcd.WithCountOnly()))
		release = append(release, etcd.OpDelete(key))
		if w.graph.NumCommittees() == 1 {
			continue // nobody to wait for, so spare it the events
		}
		deletions := client.Watch(context.Background(), key, etcd.WithFilterPut(), etcd.WithCreatedNotify())
		if created, open := <-deletions; !open || created.Err() != nil {
			return nil, errors.Join(errors.New("etcd refused a watch"), created.Err())
		}
		go func() {
			for news := range deletions {
				for _, event := range news.Events {
					freedAt[i].Store(event.Kv.ModRevision)
				}
				select {
				case freed <- struct{}{}:
				default:
				}
			}
		}()
	}
	return func(ctx context.Context) error {
		reply, err := client.Txn(ctx).If(free...).Then(take...).Else(look...).Commit()
		if err != nil {
			return err
		}
		if reply.Succeeded {
			w.met(committee.Name)
			_, err := client.Txn(ctx).Then(release...).Commit()
			return err
		}
		for i, seen := range reply.Responses {
			for seen.GetResponseRange().Count > 0 && freedAt[i].Load() <= reply.Header.Revision {
				select {
				case <-freed:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return nil
	}, nil
}
