package plan

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	quotation     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '([^']*)'`)
	networkKey    = regexp.MustCompile(`\b(?:cluster|url|servers)\b`)
	// inlineKey matches an NKey seed, a JWT or PEM, pasted where a file's name belongs.
	inlineKey = regexp.MustCompile(`\bS[A-Z][A-Z2-7]{56}\b|\beyJ[\w-]+\.[\w-]+|-----BEGIN`)
)

// withoutSecrets blanks whatever the cause of a refusal quotes from a URL's password or
// token. It goes by the text alone: a secret's punctuation is often why YAML read it wrongly.
func (r *reader) withoutSecrets(line int, cause string) string {
	if m := unknownAnchor.FindStringSubmatch(cause); m != nil && regexp.MustCompile(`\*`+regexp.QuoteMeta(m[1])+`\S*@`).MatchString(r.text) {
		cause = strings.Replace(cause, m[0], "unknown anchor '*…'", 1)
	}
	login := r.loginOn(line)
	return quotation.ReplaceAllStringFunc(cause, func(quoted string) string {
		text, err := strconv.Unquote(quoted)
		if err != nil {
			text = quoted
		}
		at, clipped := strings.LastIndexByte(text, '@'), strings.HasSuffix(text, "…")
		suspect := login != "" || strings.Contains(text, "://") || strings.HasPrefix(cause, "cluster")
		switch {
		case suspect && clipped, login != "" && at < 0 && strings.Contains(login, text), inlineKey.MatchString(text):
			return `"…"`
		case suspect && at >= 0:
			return strconv.Quote("…" + text[at:])
		}
		return quoted
	})
}

// loginOn returns the part of a line that may be the credentials of a URL, if any.
func (r *reader) loginOn(n int) string {
	line := r.line(n)
	line = line[:max(strings.LastIndexByte(line, '@'), 0)]
	if key := networkKey.FindStringIndex(line); key != nil {
		return line[key[1]:]
	}
	if strings.Contains(line, "://") {
		return line
	}
	for ; line != "" && n > 0; n-- { // up to the key at the margin that it stands under
		above := r.line(n)
		if networkKey.MatchString(above) {
			return line
		}
		if above != "" && !strings.ContainsAny(above[:1], " \t\r#-") {
			break
		}
	}
	return ""
}
