# A job that holds its member's lock for as long as any of its processes lives.
# Until the file "calm" exists, it never ends by itself.
case $CONVENE_MEMBER in
node01) ;;
node02) trap '' TERM HUP ;;
*) trap 'exit 1' TERM HUP ;;
esac

exec 9> "$CONVENE_MEMBER.lock"
flock --nonblock 9 || echo "$CONVENE_MEMBER in $CONVENE_COMMITTEE" >> overlaps
if [ ! -e calm ]; then
	setsid sleep 1000 &
	echo "$CONVENE_MEMBER" >> holding
	wait
fi
echo "$(id -un) on $(hostname)"
