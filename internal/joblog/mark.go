package joblog

import (
	"fmt"
	"io"
	"math"
	"strings"
)

const markFormat = "convene: the first %d bytes of this log were dropped (max_log)\n"

// Mark returns the line with which a log begins once it has lost so many bytes.
func Mark(dropped int64) string { return fmt.Sprintf(markFormat, dropped) }

// readMark returns how much a log has lost, and the length of the line that says so. A job may
// print something like a mark, so only the exact line counts, and no number that could overflow.
func readMark(log io.ReaderAt) (dropped, size int64) {
	buf := make([]byte, len(markFormat)+20)
	n, _ := log.ReadAt(buf, 0)
	start := string(buf[:n])
	_, err := fmt.Sscanf(start, markFormat, &dropped)
	if err != nil || dropped <= 0 || dropped > math.MaxInt64/2 || !strings.HasPrefix(start, Mark(dropped)) {
		return 0, 0
	}
	return dropped, int64(len(Mark(dropped)))
}
