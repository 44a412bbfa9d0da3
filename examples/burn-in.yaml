# yaml-language-server: $schema=../internal/plan/schema.json
#
# Every pair of eight hosts gets one test: four pairs at a time, and never a host
# in two of them. The test is a stand-in that needs only sh, so this runs anywhere:
#
#   convene run burn-in.yaml --fresh
#
# "convene init --example iperf3" writes the same plan with a real test.
name: burn-in
members: node[01-08]
committees:
  combinations: 2
run_on: first
command: |
  echo "testing $CONVENE_MEMBER against $CONVENE_PEERS"
  sleep 0.3
timeout: 1m
