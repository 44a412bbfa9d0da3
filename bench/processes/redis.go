package processes

import (
	"context"
	"errors"
	"time"

	"github.com/gomodule/redigo/redis"
)

// Under both Redis peers one server decides everything and stores nothing: if it stops
// so does everybody, and if it restarts it forgets who is meeting. Neither gives a
// fence or any fairness. Both block on a list instead of polling.
//
// The client is redigo. It reads and writes on the caller's goroutine with no pool,
// which is the least that a client can cost, and it compiles in a second.

// claimScript takes all of KEYS for 6 s, or else queues ARGV[1] behind one that is taken.
const claimScript = `
for _, key in ipairs(KEYS) do
	if redis.call('EXISTS', key) == 1 then
		redis.call('SADD', key .. '/waiting', ARGV[1])
		return 0
	end
end
for _, key in ipairs(KEYS) do redis.call('SET', key, ARGV[1], 'PX', 6000) end
return 1`

// releaseScript frees those of KEYS that ARGV[1] still has, and wakes who waits for them.
const releaseScript = `
for _, key in ipairs(KEYS) do
	if redis.call('GET', key) == ARGV[1] then
		redis.call('DEL', key)
		for _, bell in ipairs(redis.call('SPOP', key .. '/waiting', 1000)) do redis.call('RPUSH', bell, 1) end
	end
end`

// arriveScript adds a member, named by its list ARGV[1], to the set KEYS[1]. The other
// arguments are committees, each as a name, a size and the members. If one is now all in
// the set, its members are taken out and each is sent its name.
const arriveScript = `
redis.call('SADD', KEYS[1], ARGV[1])
local i = 2
while i < #ARGV do
	local last = i + 1 + ARGV[i + 1]
	local all = true
	for _, there in ipairs(redis.call('SMISMEMBER', KEYS[1], unpack(ARGV, i + 2, last))) do all = all and there == 1 end
	if all then
		redis.call('SREM', KEYS[1], unpack(ARGV, i + 2, last))
		for j = i + 2, last do redis.call('RPUSH', ARGV[j], ARGV[i]) end
		return
	end
	i = last + 1
end`

// dialRedis returns a connection, and each script's hash.
func dialRedis(w *worker, scripts ...string) (conn redis.Conn, hashes []string, err error) {
	if conn, err = redis.Dial("tcp", w.Server); err != nil {
		return nil, nil, err
	}
	for _, script := range scripts {
		hash, err := redis.String(conn.Do("SCRIPT", "LOAD", script))
		if err != nil {
			return nil, nil, err
		}
		hashes = append(hashes, hash)
	}
	return conn, hashes, nil
}

// pop sends what is pipelined and waits for an item of the list, until the trial ends.
func pop(w *worker, conn redis.Conn, list string) (string, error) {
	reply, err := redis.Strings(conn.Do("BLPOP", list, (max(time.Until(w.To), 0) + 10*time.Millisecond).Seconds()))
	if err != nil {
		return "", err
	}
	return reply[1], nil
}

// redisClaim only excludes, as the etcd peers do: one process takes all of a committee's
// members with one script, and the members themselves take no part.
func redisClaim(w *worker) (func(context.Context) error, error) {
	conn, hashes, err := dialRedis(w, claimScript, releaseScript)
	if err != nil {
		return nil, err
	}
	committee := w.own()
	bell, arguments := w.Trial+"/bell/"+committee.Name, redis.Args{len(committee.Members)}
	for _, member := range committee.Members {
		arguments = arguments.Add(w.Trial + "/" + member)
	}
	claim := redis.Args{hashes[0]}.Add(arguments...).Add(bell)
	release := redis.Args{hashes[1]}.Add(arguments...).Add(bell)
	return func(context.Context) error {
		taken, err := redis.Bool(conn.Do("EVALSHA", claim...))
		switch {
		case err != nil:
		case taken:
			w.met(committee.Name)
			_, err = conn.Do("EVALSHA", release...)
		default:
			_, err = pop(w, conn, bell)
		}
		return err
	}, nil
}

// redisRendezvous is the like of a meeting: every member arrives and is told its
// committee, and the same script is then the closing barrier. It carries no values, a
// call cannot be withdrawn, and a member that dies leaves its partners waiting for ever.
func redisRendezvous(w *worker) (func(context.Context) error, error) {
	conn, hashes, err := dialRedis(w, arriveScript)
	if err != nil {
		return nil, err
	}
	list := func(member string) string { return w.Trial + "/" + member }
	own := list(w.name())
	call, leave, first := redis.Args{hashes[0], 1, w.Trial + "-calling", own}, map[string]redis.Args{}, map[string]bool{}
	for _, c := range w.graph.CommitteesOf(w.Member) {
		committee := w.graph.Committee(c)
		described := redis.Args{committee.Name, len(committee.Members)}
		for _, member := range committee.Members {
			described = described.Add(list(member))
		}
		call = call.Add(described...)
		leave[committee.Name] = redis.Args{hashes[0], 1, w.Trial + "-done", own}.Add(described...)
		first[committee.Name] = committee.Members[0] == w.name()
	}
	arrive := func(arguments redis.Args) (string, error) {
		sent := conn.Send("EVALSHA", arguments...)
		committee, err := pop(w, conn, own)
		return committee, errors.Join(sent, err)
	}
	return func(context.Context) error {
		committee, err := arrive(call)
		if err != nil {
			return err
		}
		if first[committee] {
			w.met(committee)
		}
		_, err = arrive(leave[committee])
		return err
	}, nil
}
