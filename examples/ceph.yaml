# yaml-language-server: $schema=../internal/plan/schema.json
#
# A deep scrub of every placement group, every week, at night, with no OSD in two
# scrubs at once. Replace the invented dump with your own:
#
#   ceph pg dump pgs_brief --format json > ceph-pgs.json
#
# Start "convene agent" on each host, or "convene run" where ceph and jq work.
name: deep-scrub
committees:
  file: ceph-pgs.json
every: 1w
window: {from: "22:00", to: "06:00", zone: Europe/Berlin}
run_on: first # the first of the acting set; the others are kept free for it
command: [sh, ceph-scrub.sh]
files: ceph-scrub.sh # with --via, it goes to each host
timeout: 3h
retries: 1
backoff: 30m
hosts: # the OSDs of each host, as in "ceph osd tree"
  store1: [0-2]
  store2: [3-5]
  store3: [6-8]
  store4: [9-11]
cluster:
  servers: [store1:7400, store2:7400, store3:7400]
  key: cluster.pem
  absent_after: 0 # a host that is down has its scrubs done when it is back
