/*
 * CC1 under the distributed weakly fair daemon, on the token's contract, from a
 * clean start: what "convene check --property closure,progress" explores, written
 * again from the algorithm's text and sharing nothing with the Go code.
 *
 * N is the number of members and M of committees, up to 7 each. C0, C1, ... are the
 * committees as sets of bits; compare.sh passes them all with -D. PRINTED undoes
 * repair R1. REACH leaves Progress out, so that the states can be counted.
 */

#define BIT(p)     (1 << (p))
#define IN(p, set) (((set) >> (p)) & 1)
#define ALL(c, set) ((roster[c] & (set)) == roster[c])
#define NIL        M  /* a pointer to no committee */
#define TRAVELLING N  /* the token is with nobody */

mtype = { Step1, Step21, Step22, Step31, Step32, Step4, Token1, Token2 };

/* The configuration. A member in none of the first three sets is idle. */
byte looking, waiting, done, T;
byte at[M + 1];  /* who points to each committee */
byte holder = TRAVELLING;

/* Within a step only, and zero between steps. */
mtype unasked[N], asked[N];  /* the action without, and with, RequestIn, RequestOut or an ended discussion */
mtype taken[N];
byte target[N];
byte open;                   /* the free committees */

/* Progress. From some state on, watch-1 is a committee that must keep calling, and
   turn goes round the duties of fairness. Each full lap passes the accept label. */
byte watch, turn;
bool circulates;             /* the token comes to everybody; otherwise it never moves */
bool lap;

/* Scratch that does not outlive a d_step. */
hidden byte roster[7], p, c, e, m, near, nodes, cands, calling, moved, owed, ready, meets, leaves, fair;

inline pointer() {
	e = 0;
	do
	:: IN(p, at[e]) -> break
	:: else -> e++
	od
}

inline guards() {
	open = 0;
	for (c : 0 .. M - 1) { open = open | (ALL(c, looking) << c) }
	for (p : 0 .. N - 1) {
		pointer();
		ready = e != NIL && ALL(e, at[e] & (looking | waiting));
		meets = e != NIL && ALL(e, at[e] & (waiting | done));
		leaves = e != NIL && (at[e] & ~done) == 0;
		/* Correct(p): closure, so that the stabilizing actions are never enabled. */
		assert(IN(p, looking) || (IN(p, waiting) && (ready || meets)) || (IN(p, done) && (meets || leaves))
			|| (!IN(p, waiting | done) && e == NIL));
		near = 0; nodes = 0;
		for (c : 0 .. M - 1) {
			near = near | (IN(p, roster[c]) -> roster[c] : 0);
			nodes = nodes | (IN(p, roster[c]) && IN(c, open) -> roster[c] : 0)
		}
#ifdef PRINTED
		cands = nodes & T;
#else
		cands = near & looking & T;
#endif
		cands = (cands -> cands : nodes);
		m = 0;
		do
		:: (cands >> m) > 1 -> m++
		:: else -> break
		od;
		c = 0;
		do
		:: IN(m, at[c]) -> break
		:: else -> c++
		od;
		if
		:: !IN(p, looking | waiting | done) -> asked[p] = Step1
		:: leaves -> asked[p] = Step4
		:: meets && IN(p, waiting) -> asked[p] = Step32
		:: else
		fi;
		if /* in a d_step, the first guard that holds wins */
		:: ready && IN(p, looking) -> unasked[p] = Step31
		:: holder == p && !IN(p, waiting | done) && nodes == 0 -> unasked[p] = Token2
		:: (holder == p) != IN(p, T) -> unasked[p] = Token1
		:: nodes && m != p && c != e && IN(c, open) && IN(p, roster[c]) -> unasked[p] = Step22; target[p] = c
		:: nodes && m == p && !IN(e, open) -> unasked[p] = Step21
		:: else
		fi
	}
}

#define CHOOSE(q, c, members) :: IN(c, open) && IN(q, members) -> target[q] = c

inline daemon(q) {
	if
	:: skip
	:: d_step { asked[q] -> taken[q] = asked[q] }
	:: d_step { unasked[q] && unasked[q] != Step21 -> taken[q] = unasked[q] }
	:: d_step { unasked[q] == Step21 -> taken[q] = Step21 };
		if
		CHOOSE(q, 0, C0) CHOOSE(q, 1, C1) CHOOSE(q, 2, C2) CHOOSE(q, 3, C3)
		CHOOSE(q, 4, C4) CHOOSE(q, 5, C5) CHOOSE(q, 6, C6)
		fi
	fi
}

inline point(to) {
	pointer();
	at[e] = at[e] & ~BIT(p);
	at[to] = at[to] | BIT(p)
}

inline release() {
	T = T & ~BIT(p);
	holder = (holder == p -> TRAVELLING : holder)
}

inline statements() {
	moved = 0; owed = 0; fair = 0;
	for (p : 0 .. N - 1) {
		if
		:: taken[p] == Step1 -> looking = looking | BIT(p)
		:: taken[p] == Step21 || taken[p] == Step22 -> point(target[p])
		:: taken[p] == Step31 -> looking = looking & ~BIT(p); waiting = waiting | BIT(p)
		:: taken[p] == Step32 -> waiting = waiting & ~BIT(p); done = done | BIT(p)
		:: taken[p] == Step4 -> done = done & ~BIT(p); point(NIL); release()
		:: taken[p] == Token1 -> T = T ^ BIT(p)
		:: taken[p] == Token2 -> release()
		:: else
		fi;
		moved = moved | ((taken[p] || !unasked[p]) << p);
		owed = owed | (((asked[p] == Step32 || asked[p] == Step4) && taken[p] != asked[p]) << p);
		taken[p] = 0; asked[p] = 0; unasked[p] = 0; target[p] = 0
	}
	open = 0
}

inline callers() {
	calling = looking | waiting;
	for (c : 0 .. M - 1) { calling = calling & ~(ALL(c, at[c] & (waiting | done)) -> roster[c] : 0) }
}

/* The duties: each member moves or is disabled, each ends its meeting, and each
   gets the token if it circulates. A run that breaks the guess is abandoned. */
inline duties() {
	callers();
	if
	:: !ALL(watch - 1, calling) || (!circulates && holder == TRAVELLING) ->
		looking = 0; waiting = 0; done = 0; T = 0; holder = 0; turn = 0; circulates = 0; watch = 255;
		for (c : 0 .. M) { at[c] = 0 }
	:: else ->
		do
		:: turn < N && IN(turn, moved) -> turn++
		:: turn >= N && turn < 2 * N && !IN(turn - N, owed) -> turn++
		:: turn >= 2 * N && turn < 3 * N && (!circulates || IN(turn - 2 * N, fair)) -> turn++
		:: else -> break
		od;
		lap = turn == 3 * N;
		turn = turn % (3 * N)
	fi
}

#define ARRIVE(q) :: d_step { q < N && holder == TRAVELLING -> holder = q; moved = 0; owed = 255; fair = BIT(q); account() }
#define WATCH(k)  :: k < M -> watch = k + 1

inline account() {
	if
	:: watch -> duties()
	:: else
	fi;
	skip
}

active proctype system() {
	d_step {
		roster[0] = C0; roster[1] = C1; roster[2] = C2; roster[3] = C3; roster[4] = C4; roster[5] = C5; roster[6] = C6;
		at[NIL] = BIT(N) - 1
	}
end:	do
	:: atomic {
		d_step { watch != 255 && !lap -> guards(); skip }
		daemon(0); daemon(1);
#if N > 2
		daemon(2);
#endif
#if N > 3
		daemon(3);
#endif
#if N > 4
		daemon(4);
#endif
#if N > 5
		daemon(5);
#endif
#if N > 6
		daemon(6);
#endif
		d_step { statements(); account() }
	}
	ARRIVE(0) ARRIVE(1) ARRIVE(2) ARRIVE(3) ARRIVE(4) ARRIVE(5) ARRIVE(6)
#ifndef REACH
	:: atomic {
		!watch;
		if
		WATCH(0) WATCH(1) WATCH(2) WATCH(3) WATCH(4) WATCH(5) WATCH(6)
		fi;
		if
		:: circulates = true
		:: skip
		fi;
		d_step { moved = 0; owed = 255; fair = 0; account() }
	}
	:: lap ->
accept:		lap = false
#endif
	od
}
