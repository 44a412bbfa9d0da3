# yaml-language-server: $schema=../internal/plan/schema.json
#
# The bandwidth between every two hosts, in both directions. No host is in two
# tests at once, so no figure is spoilt by another test on the same link.
#
# Each host needs iperf3 and ss, and port 5201 open. From a machine that reaches them:
#
#   convene run iperf3.yaml --members 'node[01-06]' --via ssh
#   convene report iperf3.yaml --format bad
#
# Under Slurm, submit iperf3.sbatch instead. Or start "convene agent" on each host.
name: iperf3
members: node[01-06]
committees:
  permutations: 2 # for a large fleet, add "per_member: 2" here and "retest: 2" below
roles:
  - name: server
    command: iperf3 --server --one-off --idle-timeout 60
    # Look for the listener without connecting, which would use up --one-off.
    ready: ss -Hltn sport = :5201 | grep -q .
  - name: client
    # srun passes your TEST_SECONDS on. ssh does not: change the 10 instead.
    command: |
      report=$(iperf3 --client "$CONVENE_PEERS" \
        --connect-timeout 5000 --time "${TEST_SECONDS:-10}" --format m) || exit
      echo "$report"
      echo "$report" | awk '/receiver/ { print "mbit_per_s=" $(NF-2) }' > "$CONVENE_RESULT"
# A pair fails if it is far slower than the rest. For a known network, write ">= 9000".
expect:
  mbit_per_s: ">= 50% of median"
timeout: 1m
retries: 1
cluster: # only for "convene agent"
  servers: [node01:7400, node02:7400, node03:7400]
  key: cluster.pem
