// Package job runs commands so that none outlives its agent, timeout or deadline.
//
// An agent's jobs are the children of one supervisor, a second process of the
// same binary (see [Main]). The supervisor stops a job on request, at its
// timeout, when the agent dies, and when a frozen agent fails to renew the job's
// deadline. If the supervisor dies, the agent kills what it left behind, runs
// the cleanups and starts another. If both are killed together, only each job's
// first process dies; if both are frozen, jobs run on.
//
// A job has an outcome only once all its processes are gone, including any that
// it left behind after a normal exit. One that cannot be killed (it is stuck in
// the kernel, or runs as another user) is named in the log and holds the outcome
// back. Work handed to a daemon is out of reach: that is what a cleanup is for.
//
// # Linux
//
// The supervisor adopts orphans, so no process escapes it. To tell whose an
// orphan is, every job gets its own soft RLIMIT_LOCKS: the kernel has ignored
// that limit since 2.4.25, and it survives setsid, a double fork, a cleared
// environment and closed descriptors. An orphan that has changed the limit and
// left the job's session is stopped with the last job that could have made it.
//
// # macOS
//
// A job's processes are those of its session and their descendants. One that has
// called setsid and lost its parent before the stop is not found. Nothing dies
// if agent and supervisor are killed together, and every job's end costs a pass
// over the process table.
package job
