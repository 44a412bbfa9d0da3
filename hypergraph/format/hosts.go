package format

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/convene-go/convene/internal/text/hostrange"
	"github.com/convene-go/convene/internal/topology"
)

var (
	spacedSetting = regexp.MustCompile(`\s*=\s*`)
	// namingSetting is a line whose hosts are a setting's value: slurm.conf, a
	// job's environment, or an Open MPI rankfile.
	namingSetting = regexp.MustCompile(`(?i)^(?:NodeName|(?:export )?SLURM_\w*NODELIST|rank \d+)=(\S+)`)
	slurmNode     = regexp.MustCompile(`(?im)^[ \t]*NodeName[ \t]*=`)
	unquoted      = strings.NewReplacer(`"`, "", `'`, "", ";", ",")
	hostHeadings  = wordSet("host hosts hostname hostnames node nodes nodename nodelist name members machines servers")
	// plainHeadings mean hosts in any column. Beside others, "nodes" may count them.
	plainHeadings = wordSet("host hostname hostnames nodename nodelist")
)

// hostFile is a host file while it is read. Every range is counted before any
// is expanded.
type hostFile struct {
	*reader
	slurmConf bool // only NodeName lines count
	headed    bool
	columns   int // in the header, if it has several
	column    int // the one that holds the hosts
	found     []hostPattern
	excluded  []hostPattern // Open MPI's "^host"
}

type hostPattern struct {
	hostrange.Pattern
	at int
}

func (r *reader) readHosts() error {
	r.Format = Hosts
	if listing, err := topology.Hosts(topology.File{Text: r.text, OfHosts: true}); err != nil {
		return &Error{Err: err}
	} else if listing != nil {
		return r.addHosts(listing.Hosts)
	}
	f := hostFile{reader: r, slurmConf: slurmNode.MatchString(r.text[:min(len(r.text), 8*sampleBytes)])}
	for at, line := range r.lines() {
		if err := f.readLine(at, line); err != nil {
			return err
		}
	}
	seen := map[string]bool{}
	for _, p := range f.excluded {
		for _, name := range p.Append(nil) {
			seen[name] = true
		}
	}
	for _, p := range f.found {
		for _, name := range p.Append(nil) {
			if seen[name] {
				continue // MPI lists a host once for each process
			}
			if name == "" || strings.ContainsFunc(name, isNotInHost) {
				return r.errorAt(p.at, "%.64q is not a host's name or address", name)
			}
			if err := r.builder.AddMember(name); err != nil {
				return r.errorAt(p.at, "%w", err)
			}
			seen[name], r.hosts = true, append(r.hosts, name)
		}
	}
	if len(r.hosts) == 0 || len(r.hosts) == 1 && isComplaint(r.hosts[0]) {
		return r.nothingOf(Hosts)
	}
	return nil
}

// addHosts takes the hosts of a topology, in which one may be on several switches.
func (r *reader) addHosts(hosts []string) error {
	seen := map[string]bool{}
	for _, name := range hosts {
		if err := r.builder.AddMember(name); err != nil {
			return &Error{Err: err}
		}
		if !seen[name] {
			seen[name], r.hosts = true, append(r.hosts, name)
		}
	}
	return nil
}

func (f *hostFile) readLine(at int, line string) error {
	line, _, _ = strings.Cut(line, "#")
	words, err := f.patterns(at, strings.TrimRight(line, ",; \t"))
	if err != nil {
		return err
	}
	for _, word := range words {
		word, without := strings.CutPrefix(word, "^")
		p, err := hostrange.Parse(bareHost(word))
		if err != nil {
			return f.errorAt(at, "%w", err)
		}
		if err := f.charge(at, &f.expanded, p); err != nil {
			return err
		}
		if without {
			f.excluded = append(f.excluded, hostPattern{p, at})
		} else {
			f.found = append(f.found, hostPattern{p, at})
		}
	}
	return nil
}

// patterns returns the words of a line that stand for hosts.
func (f *hostFile) patterns(at int, line string) ([]string, error) {
	hasSetting := strings.Contains(line, "=")
	if hasSetting {
		line = spacedSetting.ReplaceAllString(line, "=")
		if m := namingSetting.FindStringSubmatch(line); m != nil && !strings.EqualFold(m[1], "DEFAULT") {
			return hostrange.Split(unquoted.Replace(m[1])), nil
		}
	}
	words := hostrange.Split(unquoted.Replace(line))
	if f.slurmConf || strings.HasPrefix(line, "sep=") || len(words) == 0 {
		return nil, nil
	}
	if i := slices.IndexFunc(words, func(w string) bool { return strings.Contains(w, "=") && !strings.Contains(w, ":") }); i > 0 {
		words = words[:i] // "slots=4" and what follows
	}
	hasLabel := slices.ContainsFunc(words, isLabel)
	top := len(f.found) == 0 && !f.headed && f.Header != WithoutHeader
	heading := 0
	if top && !hostHeadings[strings.ToLower(words[0])] && !isSentence(words) {
		heading = max(slices.IndexFunc(words, func(w string) bool { return plainHeadings[strings.ToLower(w)] }), 0)
	}
	switch {
	case f.column > 0 && len(words) != f.columns:
		return nil, f.errorAt(at, "the row has %d words, but the header has %d; put the hosts in the first column", len(words), f.columns)
	case f.column > 0, f.columns > 1 && !hasLabel && !isSentence(words):
		return words[f.column : f.column+1], nil
	case (len(words) > 1 || hasLabel) && (isComplaint(line) || logLine.MatchString(line)):
		return nil, f.savedError(at, line)
	case top && !hasLabel && (f.Header == WithHeader || !hasSetting && hostHeadings[strings.ToLower(words[heading])]):
		f.notes.add(at, "took %.60q as a header; if it names a host, use --header no", line)
		f.headed = true
		if !isSentence(words) {
			f.columns, f.column = len(words), heading
		}
		return nil, nil
	case top && (hasLabel || isSentence(words)):
		f.notes.add(at, titleNote, line)
		return nil, nil
	case hasLabel:
		return nil, f.errorAt(at, "%.80q is a message, not a host; remove it or put # before it", line)
	case len(words) > 1 && isDigits(words[1]) && !isDigits(words[0]):
		return words[:1], nil // LSF and Grid Engine follow a host with its slots
	case len(words) > 1 && isAddress(words[0]) != isAddress(words[1]) && !strings.Contains(line, ","):
		return nil, f.errorAt(at, "%.80q is either two hosts, or one with its address; keep one column, or put commas between hosts", line)
	}
	return words, nil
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
