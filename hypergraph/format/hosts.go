package format

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/convene-go/convene/internal/hostrange"
)

var (
	spacedSetting = regexp.MustCompile(`\s*=\s*`)
	// namingSetting is a line whose hosts are a setting's value: slurm.conf, a
	// job's environment, or an Open MPI rankfile.
	namingSetting = regexp.MustCompile(`(?i)^(?:NodeName|(?:export )?SLURM_\w*NODELIST|rank \d+)=(\S+)`)
	unquoted      = strings.NewReplacer(`"`, "", `'`, "", ";", ",")
	hostHeadings  = wordSet("host hosts hostname hostnames node nodes nodename nodelist name member members machine machines server servers")
)

func (r *reader) readHosts() error {
	r.Format = Hosts
	// Everything is expanded, and so counted, before any member is added.
	type hostLine struct {
		at    int
		names []string
	}
	var found []hostLine
	var excluded []string
	slurmConf := strings.Contains(r.text, "NodeName=")
	for at, line := range r.lines() {
		line, _, _ = strings.Cut(line, "#")
		patterns, err := r.hostPatterns(at, strings.TrimRight(line, ",; \t"), slurmConf, len(found) == 0)
		if err != nil {
			return err
		}
		var names []string
		for _, pattern := range patterns {
			pattern, without := strings.CutPrefix(pattern, "^")
			list := &names
			if without {
				list = &excluded
			}
			if *list, err = r.expand(at, *list, bareHost(pattern)); err != nil {
				return err
			}
		}
		if len(names) > 0 {
			found = append(found, hostLine{at, names})
		}
	}
	seen := map[string]bool{}
	for _, name := range excluded {
		seen[name] = true
	}
	for _, line := range found {
		for _, name := range line.names {
			if seen[name] {
				continue // MPI lists a host once for each process
			}
			if name == "" || strings.ContainsFunc(name, isNotInHost) {
				return r.errorAt(line.at, "%.64q is not a host's name or address", name)
			}
			if err := r.builder.AddMember(name); err != nil {
				return r.errorAt(line.at, "%w", err)
			}
			seen[name], r.hosts = true, append(r.hosts, strings.Clone(name))
		}
	}
	if len(r.hosts) == 0 {
		return r.nothingOf(Hosts)
	}
	return nil
}

// hostPatterns returns the words of a line that stand for hosts. Until the first
// of them, a line may be a heading.
func (r *reader) hostPatterns(at int, line string, slurmConf, top bool) ([]string, error) {
	if strings.Contains(line, "=") {
		line = spacedSetting.ReplaceAllString(line, "=")
		if m := namingSetting.FindStringSubmatch(line); m != nil {
			if strings.EqualFold(m[1], "DEFAULT") {
				return nil, nil
			}
			return hostrange.Split(strings.Trim(m[1], `"'`)), nil
		}
	}
	if slurmConf || strings.HasPrefix(line, "sep=") {
		return nil, nil
	}
	words := hostrange.Split(unquoted.Replace(line))
	if len(words) == 0 {
		return nil, nil
	}
	if i := slices.IndexFunc(words, func(w string) bool { return strings.Contains(w, "=") && !strings.Contains(w, ":") }); i > 0 {
		words = words[:i] // "slots=4" and what follows
	}
	hasLabel := slices.ContainsFunc(words, isLabel)
	switch {
	case (len(words) > 1 || hasLabel) && (isComplaint(line) || logLine.MatchString(line)):
		return nil, r.savedError(at, line)
	case top && r.Header != WithoutHeader && (hasLabel || isSentence(words)):
		r.notes.add(at, titleNote, line)
		return nil, nil
	case top && r.Header != WithoutHeader && hostHeadings[strings.ToLower(words[0])], top && r.Header == WithHeader && len(r.notes) == 0:
		r.notes.add(at, "took %.60q as a header; if it names a host, use --header no", line)
		return nil, nil
	case hasLabel:
		return nil, r.errorAt(at, "%.80q is a message, not a host; remove it or put # before it", line)
	case len(words) > 1 && isDigits(words[1]) && !isDigits(words[0]):
		return words[:1], nil // LSF and Grid Engine follow a host with its slots
	case len(words) > 1 && isAddress(words[0]) && !isAddress(words[1]) && unicode.IsLetter(rune(words[1][0])) && !strings.Contains(line, ","):
		return nil, r.errorAt(at, "%.80q is either two hosts, or one address and its name; keep one column, or put commas between hosts", line)
	}
	return words, nil
}

// isSentence reports whether words are like "Compute nodes in Oslo": a capital
// and then plain words, which a row of hosts is not.
func isSentence(words []string) bool {
	return len(words) > 1 && shapeOf(words[0]) == capitalised && slices.ContainsFunc(words[1:], func(w string) bool { return shapeOf(w) == lowerCase })
}

func isAddress(s string) bool {
	_, err := netip.ParseAddr(s)
	return err == nil
}

// bareHost drops the user of "me@host", and what follows the host in "host:4"
// (MPICH) and "host*4" (Slurm), which count processes.
func bareHost(s string) string {
	if i := strings.IndexByte(s, '@'); i > 0 {
		s = s[i+1:]
	}
	if host, count, _ := strings.Cut(s, "*"); isDigits(count) {
		s = host
	}
	if !strings.Contains(s, ":") || isAddress(s) {
		return s
	}
	if inside, _, _ := strings.Cut(s[1:], "]"); s[0] == '[' && isAddress(inside) {
		return inside
	}
	host, _, _ := strings.Cut(s, ":")
	if strings.Count(host, "[") > strings.Count(host, "]") || strings.Contains(s, "::") {
		return s // the colon is inside a range, or a range is inside an address
	}
	return host
}

func isNotInHost(c rune) bool {
	return !unicode.In(c, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(".-_:%", c)
}
