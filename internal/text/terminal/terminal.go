// Package terminal knows what a copy from a terminal adds to a command's output.
package terminal

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	terminalCode = regexp.MustCompile(`\x1b(\[[0-9;?]*[A-Za-z]|\][^\a\n]*\a|\(B)`)
	// shellPrompt leaves out "me@node1 # spare" and "me@node1 slots=4 # spare", which are hosts.
	shellPrompt = regexp.MustCompile(`^(\(\S+\) )?((\[[\w.-]+@[^\]]+\]|[\w.-]+@[\w.-]+(:(\D\S*)?| [~/]\S*) ?|-?(ba)?sh-[\d.]+|[\w.-]+:[~/]\S* )[$#%>]|[\w.-]+@[\w.-]+ \S* ?[$%>])( |$)|` +
		`^\S+@\S+'s password:$`)
	sessionLine = regexp.MustCompile(`^(\$ |➜ |PS [A-Z]:\\|Warning: Permanently added |(Shared c|C)onnection to \S+ closed\.$|X11 forwarding request failed |Pseudo-terminal will not |` +
		`Last login: |Script (started|done) on |Picked up \w+_OPTIONS:|(OpenJDK|Java HotSpot).* VM warning: |Defaulted container "|\(\d+ rows?\)$)`)
	footer = regexp.MustCompile(`^\d+ (rows? in set \(.*\)|hosts? in cluster)$`)

	invisible = strings.NewReplacer("\u00a0", " ", "\u2007", " ", "\u2009", " ", "\u202f", " ", "\u3000", " ",
		"\u200b", "", "\u200e", "", "\u200f", "", "\u2060", "")
)

// Tidy removes the differences that nobody can see: colours, odd spaces, and
// the two ways to write an accent.
func Tidy(text string) string {
	if strings.IndexByte(text, '\x1b') >= 0 {
		text = terminalCode.ReplaceAllString(text, "")
	}
	if isASCII(text) {
		return text
	}
	return norm.NFC.String(invisible.Replace(text))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] > unicode.MaxASCII {
			return false
		}
	}
	return true
}

// IsShell reports whether a trimmed line is a prompt, or a message of the shell, ssh or the like.
func IsShell(line string) bool {
	// The cheap tests come first, as every line of a large file is asked about.
	return line != "" && strings.IndexByte("$(CDJLOPSWX\xe2", line[0]) >= 0 && strings.Contains(line, " ") && sessionLine.MatchString(line) ||
		strings.ContainsAny(line, "@$#") && shellPrompt.MatchString(line) ||
		strings.Contains(line, " in ") && footer.MatchString(line)
}
