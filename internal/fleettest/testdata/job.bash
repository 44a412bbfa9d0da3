# A job that says that it is alive, twenty times a second, in the file ../beats.
# It is as hard to stop as a job may be: it ignores SIGTERM, and a child in a
# session of its own does the work. With the argument "cleanup" it beats once.
trap '' TERM

beat() {
	echo "$1 ${EPOCHREALTIME/[.,]/} $CONVENE_MEETING $CONVENE_FENCE $CONVENE_COMMITTEE $CONVENE_MEMBERS $CONVENE_MEMBER" >> ../beats
}

case $1 in
cleanup)
	beat cleanup
	;;
work)
	# Nothing is ever written to this pipe, so reading it is a sleep with no fork.
	exec 3<> ../silence
	lengths=(4 30 60 100)
	for ((n = lengths[${CONVENE_MEETING: -2:1} % 4]; n > 0; n--)); do
		[[ -e ../calm ]] && break
		read -r -t 0.05 -u 3
		beat alive
	done
	echo "fence=$CONVENE_FENCE" > "$CONVENE_RESULT"
	beat done
	;;
*)
	beat alive
	setsid bash "$0" work &
	wait $!
	;;
esac
