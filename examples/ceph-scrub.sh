#!/bin/sh
# Deep-scrubs the placement group $CONVENE_PGID, and waits for the scrub itself:
# "ceph pg deep-scrub" only queues it. Needs ceph and jq.
set -eu

# Sets stamp (the end of the last deep scrub) and state, from one query.
query() {
  answer=$(ceph pg "$CONVENE_PGID" query --format json)
  stamp=$(printf '%s' "$answer" | jq -er .info.stats.last_deep_scrub_stamp)
  state=$(printf '%s' "$answer" | jq -er .state)
}

query
before=$stamp
began=$(date +%s)
ceph pg deep-scrub "$CONVENE_PGID"

# Stamps sort as text. Only a later one counts: Ceph may set one back to force a scrub.
until expr "$stamp" \> "$before" >/dev/null; do
  sleep "${POLL_SECONDS:-10}"
  query
done

echo "scrubbed at $stamp: $state"
echo "scrub_s=$(($(date +%s) - began))" >"$CONVENE_RESULT"
case $state in *inconsistent*) exit 1 ;; esac
