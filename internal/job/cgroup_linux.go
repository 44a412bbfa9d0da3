package job

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// cgroupHome returns the folder of this process's cgroup v2, if it may make others in it.
var cgroupHome = sync.OnceValue(func() string {
	path := cgroupPath(os.Getpid())
	for _, mount := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		home := filepath.Join(mount, path)
		var system unix.Statfs_t
		if path != "" && unix.Statfs(home, &system) == nil && system.Type == unix.CGROUP2_SUPER_MAGIC && unix.Access(home, unix.W_OK) == nil {
			return home
		}
	}
	return ""
})

// cgroupPath reads the line "0::PATH" that cgroups(7) describes.
func cgroupPath(pid int) string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cgroup")
	for line := range strings.Lines(string(text)) {
		if path, ok := strings.CutPrefix(line, "0::"); ok {
			return strings.TrimSuffix(path, "\n")
		}
	}
	return ""
}

// cgroupMarks returns the marks of the cgroups around a process. There are several if a job runs convene.
func cgroupMarks(pid int) (all []mark) {
	for name := range strings.SplitSeq(cgroupPath(pid), "/") {
		digits, ours := strings.CutPrefix(name, cgroupPrefix)
		if m, err := strconv.ParseUint(digits, 16, 64); ours && err == nil {
			all = append(all, mark(m))
		}
	}
	return all
}

// create makes the cgroup, and returns a descriptor of it.
func (c cgroup) create() (fd int, ok bool) {
	if c == "" || unix.Mkdir(string(c), 0o755) != nil {
		return 0, false
	}
	fd, err := unix.Open(string(c), unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		c.remove()
	}
	return fd, err == nil
}
