package topology

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/convene-go/convene/internal/text/chatter"
	"github.com/convene-go/convene/internal/text/hostrange"
)

// This file has the grammar of a line of hosts, as people, Open MPI, MPICH, Slurm, LSF and
// Grid Engine write it. Such lines have no signature, and may be mixed.

const mpiKeys = `(?:max[-_])?(?:slots|cpu|count)(?:[-_]max)?|ifhn|binding|user(?:[-_]?name)?`

var (
	// mpiMark matches an option that only a host file of Open MPI or MPICH has.
	mpiMark = regexp.MustCompile(`(?im)^[ \t]*([^\s#"]+[ \t]+(` + mpiKeys + `)[ \t]*=|rank +\d+ *=)`)
	// mpiComment matches a # comment too, so that a // or /* inside one is passed over.
	mpiComment = regexp.MustCompile(`#.*|//.*|/\*(?s:.*?)(?:\*/|\z)`)
	mpiRank    = regexp.MustCompile(`^rank\s+\d+\s*=\s*(\S+).*`)
	// mpiSpaced is an option with spaces around its =, which Open MPI allows.
	mpiSpaced = regexp.MustCompile(`\s(` + mpiKeys + `|port)\s*=\s*`)
	// mpiOptions are at a line's end. In a value, only digits or another option follow a comma.
	mpiOptions = regexp.MustCompile(`(?:(?:[,;]?\s+|:)[\w.-]+=[^\s,]+(?:,\d[\d:-]*|,[\w.-]+=[^\s,]+)*)+[\s,;]*$`)
	// counted is a host with its count of processes: "4*host" (LSF), "host*4" (Slurm) or "host:4" (MPICH).
	counted = regexp.MustCompile(`^(?:\d+\*)?(?:\[([^][]*:[^][]*)\]|([^:]*?))(?:\*\d+|:\d+(?::.*)?)?$`)
	lsfJoin = regexp.MustCompile(`^\d+\*`) // "4*a:2*b"
	bullet  = regexp.MustCompile(`^([-*•]|\d+[.)])\s+`)
)

// blankComments overwrites Open MPI's // and /* */ comments, so that every offset stays. One that
// is never closed is left, to be refused as no host.
func blankComments(text string) string {
	if !strings.Contains(text, "/") {
		return text
	}
	blank := []byte(text)
	for _, comment := range mpiComment.FindAllStringIndex(text, -1) {
		found := text[comment[0]:comment[1]]
		if found[0] == '#' || found[1] == '*' && !strings.HasSuffix(found[2:], "*/") {
			continue
		}
		for i := comment[0]; i < comment[1]; i++ {
			if blank[i] != '\n' {
				blank[i] = ' '
			}
		}
	}
	return string(blank)
}

// hostLine returns the names and ranges in a trimmed line, without users, counts and options.
// One that Open MPI is to exclude begins with ^.
func hostLine(line string) ([]string, error) {
	text, _, _ := strings.Cut(line, "#")
	if strings.Contains(text, "=") {
		text = mpiOptions.ReplaceAllString(mpiSpaced.ReplaceAllString(mpiRank.ReplaceAllString(text, "$1"), " $1="), "")
	}
	if strings.Contains(text, "=") || strings.HasPrefix(text, "; ") {
		return nil, fmt.Errorf("%.80q is a setting or a remark, not a host; put # before it, or %s", line, chatter.AwkRemedy)
	}
	if strings.Contains(text, "*") && lsfJoin.MatchString(text) {
		text = strings.ReplaceAll(text, ":", ",")
	}
	if strings.Contains(text, " ") {
		text = bullet.ReplaceAllString(text, "")
	}
	words := hostrange.Split(punctuation.Replace(text))
	switch {
	case len(words) < 2 || isCount(words[0]) && isCount(words[1]):
	case isCount(words[0]):
		return nil, fmt.Errorf("%.80q has a number before a name; %s", line, chatter.AwkRemedy)
	case len(words) > 2 && isCount(words[1]) && strings.Contains(words[2], "@"):
		words = words[:1] // Grid Engine follows a host with its slots and its queue
	case isCount(words[1]): // LSF follows each host with its slots
		all := len(words)
		words = slices.DeleteFunc(words, isCount)
		if 2*len(words) != all {
			return nil, fmt.Errorf("%.80q is not hosts that each have a count of slots; %s", line, chatter.AwkRemedy)
		}
	case hostrange.IsAddress(words[0]) != hostrange.IsAddress(words[1]) && !strings.Contains(text, ","):
		return nil, fmt.Errorf("%.80q is either two hosts, or one with its address; keep one column, or put commas between hosts", line)
	}
	for i, word := range words {
		word, excluded := strings.CutPrefix(word, "^")
		words[i] = bareHost(word)
		if excluded {
			words[i] = "^" + words[i]
		}
	}
	return words, nil
}

// isHost reports whether text could be a host's name or address.
func isHost(text string) bool {
	isOdd := func(c rune) bool {
		return !unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(".-_", c)
	}
	return text != "" && !strings.ContainsFunc(text, isOdd) || hostrange.IsAddress(text)
}

func checkHost(name string) error {
	if !isHost(name) {
		return fmt.Errorf("%.64q is not a host's name or address; %s", name, chatter.AwkRemedy)
	}
	return checkName(name)
}

func isCount(word string) bool { return strings.Trim(word, "0123456789") == "" }

func bareHost(word string) string {
	if i := strings.IndexByte(word, '@'); i > 0 {
		word = word[i+1:]
	}
	if strings.ContainsAny(word, "*:") && !hostrange.IsAddress(word) {
		if m := counted.FindStringSubmatch(word); m != nil && (m[1] == "" || hostrange.IsAddress(m[1])) {
			return m[1] + m[2]
		}
	}
	return word
}
