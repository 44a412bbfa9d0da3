#!/usr/bin/env bash
# Checks CC1 with convene and with SPIN, and fails unless both count the same
# states and give the same verdict on closure and Progress. Prints the best of
# RUNS (3) interleaved timings. Needs go, spin and gcc.
#
#   bench/spin/compare.sh [--without-r1] [COMMITTEE...]
#
# A committee is written 1,2,3, with members from 1 to 7 and none left out. CONVENE
# may name a binary to use, and CFLAGS (-O2) is for SPIN's verifier.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
defines=() without=()
if [[ ${1:-} == --without-r1 ]]; then
	defines=(-DPRINTED) without=(--without R1)
	shift
fi
(($#)) || set -- 1,2,3 2,4 3,4 1,5

everybody=0 members=0 committees=("$@")
for c in 0 1 2 3 4 5 6; do
	bits=0 roster=${committees[c]:-}
	for member in ${roster//,/ }; do
		[[ $member == [1-7] ]] || { echo "$member is not a member from 1 to 7" >&2; exit 2; }
		bits=$((bits | 1 << (member - 1))) members=$((member > members ? member : members))
	done
	defines+=("-DC$c=$bits") everybody=$((everybody | bits))
done
if (($# > 7 || members < 2 || everybody != (1 << members) - 1)); then
	echo "give up to 7 committees, on the members from 1 to some number from 2 to 7" >&2
	exit 2
fi
defines+=("-DN=$members" "-DM=$#")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
convene=${CONVENE:-$work/convene}
[[ -n ${CONVENE:-} ]] || (cd "$here/../.." && go build -o "$convene" ./cmd/convene)
cd "$work"
cp "$here/cc1.pml" .
printf '%s\n' "${@//,/ }" >committees.txt

# One process has no interleavings to reduce, and the fairness is in the model.
# The depth-first stack spills to disk, so that its size need not be guessed.
build() {
	spin "${defines[@]}" "${@:2}" -a cc1.pml >/dev/null
	gcc ${CFLAGS:--O2} -w -DNOREDUCE -DNOFAIR -DNOBOUNDCHECK -DNOCLAIM -DSC -DMEMLIM=8192 -o "$1" pan.c
}

# timed FILE COMMAND... appends the command's elapsed and processor seconds to FILE.times.
timed() {
	local TIMEFORMAT='%R %U %S'
	{ time "${@:2}" >"$1.out" 2>"$1.err" || true; } 2>>"$1.times"
}
best() { sort -n "$1.times" | awk 'NR == 1 { print $1, $2 + $3 }'; }

build count -DREACH
./count -m2000000 -w22 -n >count.out
timed compile build pan
for ((run = 0; run < ${RUNS:-3}; run++)); do
	timed spin ./pan -a -m2000000 -w22 -n
	timed convene "$convene" check committees.txt --format list --property closure,progress ${without[@]+"${without[@]}"} --json
done

# SPIN also counts the state before the model has set itself up.
spin_states=$(awk '/states, stored/ { print $1 - 1 }' count.out)
spin_verdict=unknown
if grep -q 'acceptance cycle (at depth' spin.out; then
	spin_verdict=fails
elif grep -q 'errors: 0' spin.out && ! grep -qi 'search not completed\|depth too small\|out of memory' spin.out; then
	spin_verdict=holds
fi
states=$(sed -n 's/.*"states": \([0-9]*\).*/\1/p' convene.out)
verdict=$(sed -n 's/.*"progress": "\([a-z]*\)".*/\1/p' convene.out)
read -r spin_time spin_cpu < <(best spin)
read -r time cpu < <(best convene)
read -r compile_time _ < <(best compile)

row='%-8s %10s  %-8s %9s %9s\n'
printf "$row" '' states progress seconds processor
printf "$row" convene "$states" "$verdict" "$time" "$cpu"
printf "$row" SPIN "$spin_states" "$spin_verdict" "$spin_time" "$spin_cpu"
awk -v s="$spin_time" -v c="$time" -v b="$compile_time" \
	'BEGIN { printf "SPIN takes %.1f times as long, after %.1f s to build its verifier.\n", s / c, b }'
if [[ $states != "$spin_states" || $verdict != "$spin_verdict" || $verdict == unknown ]] || ! grep -q '"closure": "holds"' convene.out; then
	echo "The two disagree." >&2
	cat convene.err spin.out >&2
	exit 1
fi
