# yaml-language-server: $schema=../internal/plan/schema.json
#
# The bandwidth between every two hosts, in both directions. No host is in two
# tests at once, so no figure is spoilt by another test on the same link.
#
# Under "convene agent", each host runs its own end. Under "convene run", set VIA
# to a command that reaches a host, such as VIA=ssh. See docs/walkthroughs.md.
name: iperf3
members: node[01-06]
committees:
  permutations: 2
roles:
  - name: server
    command: ${VIA:+$VIA $CONVENE_MEMBER} iperf3 --server --one-off --idle-timeout 60
    # Look for the listener without connecting, which would use up --one-off.
    ready: ${VIA:+$VIA $CONVENE_MEMBER} ss -Hltn sport = :5201 | grep -q .
  - name: client
    command: |
      report=$(${VIA:+$VIA $CONVENE_MEMBER} iperf3 --client "$CONVENE_PEERS" \
        --connect-timeout 5000 --time "${TEST_SECONDS:-10}" --format m) || exit
      echo "$report"
      echo "$report" | awk '/receiver/ { print "mbit_per_s=" $(NF-2) }' > "$CONVENE_RESULT"
      test -s "$CONVENE_RESULT"
timeout: 1m
retries: 1
cluster:
  servers: [node01:7400, node02:7400, node03:7400]
  key: cluster.pem
