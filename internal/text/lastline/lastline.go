// Package lastline keeps the last thing that a command has said, for a message about it.
package lastline

import (
	"slices"
	"strings"
	"sync"
)

// A Writer remembers a bounded end of what it is given. It is safe for concurrent use.
type Writer struct {
	mu   sync.Mutex
	text []byte
}

func (w *Writer) Write(data []byte) (int, error) {
	const most = 1 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, data[max(len(data)-most, 0):]...)
	w.text = slices.Delete(w.text, 0, max(len(w.text)-most, 0))
	return len(data), nil
}

// Reset forgets what has been written.
func (w *Writer) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = nil
}

// String returns the last line that is not blank, as it was written, or "".
func (w *Writer) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := strings.TrimSpace(string(w.text))
	return text[strings.LastIndexAny(text, "\r\n")+1:]
}
