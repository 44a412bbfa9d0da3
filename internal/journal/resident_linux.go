package journal

import "golang.org/x/sys/unix"

// evict drops the pages of a read-only mapping of a file from this process. They stay in the
// kernel's cache, and a failure only leaves them resident.
func evict(start uintptr, size int64) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, uintptr(size), unix.MADV_DONTNEED)
}
