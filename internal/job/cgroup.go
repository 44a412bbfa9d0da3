package job

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// A cgroup is the folder of a tree's control group, below the agent's own. It is empty
// where the system has none. The tree may not have got it, and then nothing here has an effect.
type cgroup string

const cgroupPrefix = "convene-"

func cgroupOf(m mark) cgroup {
	if cgroupHome() == "" {
		return ""
	}
	return cgroup(filepath.Join(cgroupHome(), cgroupPrefix+strconv.FormatUint(uint64(m), 16)))
}

// kill reaches every process in it at once, whoever its user is.
func (c cgroup) kill() {
	if c == "" {
		return
	}
	if f, err := os.OpenFile(filepath.Join(string(c), "cgroup.kill"), os.O_WRONLY, 0); err == nil {
		_, _ = f.WriteString("1") // signals are sent as well
		f.Close()
	}
}

// remove deletes it, with any that the job has made in it, unless a process is left.
func (c cgroup) remove() {
	if c == "" || syscall.Rmdir(string(c)) != syscall.EBUSY {
		return
	}
	var folders []string
	_ = filepath.WalkDir(string(c), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			folders = append(folders, path)
		}
		return nil
	})
	for _, folder := range slices.Backward(folders) {
		_ = syscall.Rmdir(folder)
	}
}

// removeSpentCgroups deletes those that outlasted their jobs, because leftovers were kept or
// the supervisor was killed. A young one may be about to get its first process.
func removeSpentCgroups() {
	if cgroupHome() == "" {
		return
	}
	folders, _ := fs.Glob(os.DirFS(cgroupHome()), cgroupPrefix+"[4-7]???????????????")
	for _, name := range folders {
		path := filepath.Join(cgroupHome(), name)
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > time.Minute {
			_ = syscall.Rmdir(path)
		}
	}
}
