package topology

import (
	"iter"
	"strings"
)

// writtenLines yields the trimmed lines that are neither filler nor comments, with their numbers.
func writtenLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			line = strings.TrimSpace(line)
			if isFiller(line) || strings.IndexByte("#;%", line[0]) >= 0 || strings.HasPrefix(line, "//") {
				continue
			}
			if !yield(number, line) {
				return
			}
		}
	}
}

// writtenHead is [writtenLines] of the head, without a last line that is cut short.
func writtenHead(f File) iter.Seq2[int, string] {
	head := f.head()
	if len(head) < len(f.Text) {
		head = head[:strings.LastIndexByte(head, '\n')+1]
	}
	return writtenLines(head)
}
