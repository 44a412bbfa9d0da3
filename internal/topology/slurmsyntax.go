package topology

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/text/terminal"
	"github.com/convene-go/convene/internal/text/textfile"
)

// The limits of Include, for all the files together.
const (
	maxIncludeDepth = 16
	maxIncludes     = 1000
	maxIncludeBytes = 64 << 20
)

var (
	slurmSetting = regexp.MustCompile(`^\s*(\w+)\s*=\s*(?:"([^"]*)"|(\S+))`)
	includeLine  = regexp.MustCompile(`(?i)^\s*Include(?:\s+|$)`)
)

// slurmParser reads the syntax that slurm.conf and topology.conf share.
type slurmParser struct {
	// visit gets each line that says something, and an Include only if the text has no path.
	visit   func(number int, line string) error
	remedy  string // for an Include that cannot be followed
	cluster string // for %c

	open         []fs.FileInfo // the included files that are being read
	files, bytes int
}

// parse follows Slurm: a comment is cut off first, and then a backslash at the end joins the next
// line with nothing between.
func (p *slurmParser) parse(f File) error {
	var joined strings.Builder
	number, first := 0, 1
	for line := range strings.SplitSeq(f.Text+"\n", "\n") {
		number++
		if joined.Len() == 0 && isFiller(line) { // a prompt may end in "#"
			line = ""
		}
		line, continued := strings.CutSuffix(strings.TrimRight(cutSlurmComment(line), " \t"), `\`)
		joined.WriteString(line)
		if continued {
			continue
		}
		if err := p.parseLine(f.Path, first, joined.String()); err != nil {
			return onLine(first, err)
		}
		joined.Reset()
		first = number + 1
	}
	return nil
}

func cutSlurmComment(line string) string {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '#':
			line = line[:i]
		}
	}
	return strings.ReplaceAll(line, `\#`, "#")
}

func (p *slurmParser) parseLine(path string, number int, line string) error {
	if isFiller(line) {
		return nil
	}
	name, is := included(line)
	if !is || path == "" {
		return p.visit(number, line)
	}
	if p.cluster != "" {
		name = strings.Replace(name, "%c", strings.ToLower(p.cluster), maxIncludeDepth) // a bound on its length
	} else if strings.Contains(name, "%c") {
		return fmt.Errorf("%.64q has %%c, but no ClusterName is above it; %s", name, p.remedy)
	}
	if !filepath.IsAbs(name) {
		folder, _ := filepath.Split(path) // Join would undo ".." without regard to links
		name = folder + name
	}
	text, info, err := p.load(name)
	if err != nil {
		return fmt.Errorf("cannot read the included file %.256q: %w; %s", name, err, p.remedy)
	}
	p.open = append(p.open, info)
	if err := p.parse(File{Text: terminal.Tidy(text), Path: name}); err != nil {
		return fmt.Errorf("in %.256q: %w", name, err)
	}
	p.open = p.open[:len(p.open)-1]
	return nil
}

// included returns the file that a line includes.
func included(line string) (name string, is bool) {
	word := includeLine.FindString(line)
	return strings.TrimSpace(line[len(word):]), word != ""
}

func (p *slurmParser) load(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	p.files++
	switch {
	case err != nil:
		return "", nil, errors.New(errors.Unwrap(err).Error()) // not to be taken for the absence of the including file
	case !info.Mode().IsRegular(): // a pipe would block
		return "", nil, errors.New("it is not a regular file")
	case slices.ContainsFunc(p.open, func(open fs.FileInfo) bool { return os.SameFile(open, info) }):
		return "", nil, errors.New("it includes itself")
	case len(p.open) == maxIncludeDepth, p.files > maxIncludes:
		return "", nil, fmt.Errorf("%w: at most %d files are included, %d deep", hypergraph.ErrTooLarge, maxIncludes, maxIncludeDepth)
	}
	text, err := textfile.ReadFile(path, max(maxIncludeBytes-p.bytes, 0))
	if errors.Is(err, hypergraph.ErrTooLarge) {
		err = fmt.Errorf("%w: at most %d MiB are included in all", hypergraph.ErrTooLarge, maxIncludeBytes>>20)
	}
	p.bytes += len(text)
	return text, info, err
}

type slurmPair struct{ key, value string }

// slurmSettings returns the settings of a line, up to a fault if it has one.
func slurmSettings(line string) (settings []slurmPair, err error) {
	for strings.TrimSpace(line) != "" {
		match := slurmSetting.FindStringSubmatch(line)
		if match == nil {
			return settings, fmt.Errorf("%.64q is not KEY=VALUE; write a list without spaces, as in Nodes=a,b, and put # before a remark", strings.TrimSpace(line))
		}
		settings, line = append(settings, slurmPair{match[1], match[2] + match[3]}), line[len(match[0]):]
	}
	return settings, nil
}
