# A convene plan. "convene run" on this file runs the command once for every
# committee: as many at a time as possible, never two that share a member.
# Lines such as "#retries: 1" are further keys: remove the # to use one.

# A range, a list such as [alpha, beta], {file: hosts.txt} or {command: ./hosts.sh}.
members: node[1-4]

# Every pair. Instead of combinations, write "permutations: 2" for both
# directions, "list: [[node1, node2], [node2, node3, node4]]", or "file: NAME"
# for a list, a CSV file, or what Ceph, Cassandra or Kafka printed.
committees:
  combinations: 2

# It runs in sh, in this file's folder, and its output is kept under .convene/.
command: |
  echo "$CONVENE_MEMBER meets $CONVENE_PEERS (attempt $CONVENE_ATTEMPT)"
  sleep 0.2

# Who runs it: all of a committee's members, the first, or one that is elected.
run_on: all

# Stop an attempt that hangs, and try a failed committee again.
timeout: 5m
#retries: 1
#backoff: 10s

# Repeat every week, starting jobs only at night.
#every: 1w
#window: {from: "22:00", to: "06:00", zone: Europe/Berlin}

# Let the daemons that a job starts live on, and keep less of its output.
#leftovers: keep
#max_log: 10MiB

# To run each member's commands on its own host, with nothing installed there,
# say how to get there (ssh or srun) and which files they need.
#via: ssh
#files: [job.sh, data]

# Or, so that no one machine is needed, make a key with
# "convene keygen cluster.pem", copy it and this file to every host, and start
# "convene agent" on this file there.
#cluster:
#  servers: [node1:7400, node2:7400, node3:7400]
#  key: cluster.pem
