# What a host's sh reads first. convene sets $name and $digest above it, and no text of a
# user's. It is one block, and convene sends more only when asked, because a shell may read
# ahead.

say() { printf '\n%s%s %s\n' convene -says: "$*"; }
fail() { say failed "$@"; exit 1; }

is_private() (
	umask 077
	mkdir -p "$1" 2>/dev/null && [ ! -L "$1" ] && [ -O "$1" ] && chmod 700 "$1" 2>/dev/null
)

# openssl comes first, since it is several times as fast.
is_intact() {
	[ -f "$1" ] || return
	case $({ openssl dgst -sha256 <"$1" || sha256sum <"$1" || shasum -a 256 <"$1"; } 2>/dev/null) in
	*"$digest"*) ;;
	'') fail lacks sha256sum ;;
	*) return 1 ;;
	esac
}

[ ! -t 0 ] || fail terminal
say system "$(uname -sm)"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/convene
is_private "$cache" || {
	first=$cache cache=${TMPDIR:-/tmp}/convene-$(id -u)
	is_private "$cache" || fail unwritable "$first or $cache"
}
program=$cache/$name

is_intact "$program" || {
	command -v gzip >/dev/null || fail lacks gzip
	draft=$(mktemp "$cache/draft-XXXXXX") || fail unwritable "$cache"
	trap 'rm -f "$draft"' EXIT
	trap 'exit 1' HUP INT PIPE TERM
	chmod 700 "$draft"
	[ -x "$draft" ] || fail noexec "$cache"
	say upload
	read -r size
	head -c "$size" | gzip -d >"$draft" || fail unwritable "$cache"
	is_intact "$draft" || fail damaged "$cache"
	# In a shared folder the first copy stays: another host may be running it.
	ln "$draft" "$program" 2>/dev/null || is_intact "$program" || mv -f "$draft" "$program"
	rm -f "$draft"
}
[ -x "$program" ] || fail noexec "$cache"
say starting
exec "$program" "$argument" "$cache"
