package scale

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// family returns a process and its children: for convene, itself and its supervisor.
func family(pid int) []string {
	pids := []string{strconv.Itoa(pid)}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		pids = append(pids, strings.Fields(string(children))...)
	}
	return pids
}

// FamilyMegabytes returns the sum of the peaks of a process and its children, and 0 once it has
// gone. The figure that Wait gives would start from this process's own peak.
func FamilyMegabytes(pid int) (sum float64) {
	for _, pid := range family(pid) {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kib float64
		_, _ = fmt.Sscan(rest, &kib)
		sum += kib * 1024 / 1e6
	}
	return sum
}

// cpuOf returns the processor time of some processes, with all that they have waited for.
func cpuOf(pids []string) (used time.Duration) {
	for _, pid := range pids {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		if err != nil {
			continue
		}
		// After the name in brackets, the 12th to 15th fields are in hundredths of a second.
		for _, field := range strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))[11:15] {
			ticks, _ := strconv.Atoi(field)
			used += time.Duration(ticks) * 10 * time.Millisecond
		}
	}
	return used
}
