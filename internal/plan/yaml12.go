package plan

import (
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The parser knows only YAML 1.1, so what 1.2 added is hidden from it. Only the
// parser can tell what is inside a text: each mask is therefore applied everywhere,
// and taken off the texts afterwards. Lines keep their numbers.
const (
	backslashMask = "\uFDD3"
	questionMask  = "\uFDD4"
	colonMask     = "\uFDD5"
	anchorMask    = "_-hex-_" // the parser takes only ASCII letters, digits, _ and - in an anchor
)

// oldBreaks end a line in YAML 1.1, but not in 1.2 or JSON.
const oldBreaks = "\u0085\u2028\u2029"

var (
	maskBreaks   = strings.NewReplacer("\u0085", "\uFDD6", "\u2028", "\uFDD7", "\u2029", "\uFDD8")
	restoreMarks = strings.NewReplacer("\uFDD6", "\u0085", "\uFDD7", "\u2028", "\uFDD8", "\u2029",
		backslashMask, `\`, questionMask, "?", colonMask, ":")
)

// asYAML11 returns a text that has, after unmask, the meaning that text has in YAML 1.2.
func asYAML11(text string) string {
	return maskBreaks.Replace(maskIndicators(maskEscapes(maskAnchors(withoutTabs(withOldDirectives(text))))))
}

// unmask restores the texts in a tree that was parsed from asYAML11.
func unmask(n *yaml.Node) {
	if n.Style&yaml.DoubleQuotedStyle != 0 {
		n.Value = maskedEscape.ReplaceAllStringFunc(n.Value, unescape)
	}
	n.Value = restoreMarks.Replace(maskedAnchor.ReplaceAllStringFunc(n.Value, restoreAnchor))
	for _, child := range n.Content {
		unmask(child)
	}
}

var (
	prologue  = regexp.MustCompile(`\A(?:(?:%.*|(?:---|\.\.\.)?[ \t]*(?:#.*)?)\n)*---\s`)
	directive = regexp.MustCompile(`(?m)^%(?:YAML[ \t]+1\.\d+|\S+)`)
)

// withOldDirectives declares version 1.1, and makes comments of reserved directives.
func withOldDirectives(text string) string {
	head := prologue.FindString(text)
	return directive.ReplaceAllStringFunc(head, func(found string) string {
		switch words := strings.Fields(found); {
		case len(words) == 2:
			return "%YAML 1.1"
		case found == "%YAML", found == "%TAG":
			return found
		}
		return "#"
	}) + text[len(head):]
}

var (
	blockHeader = regexp.MustCompile(`(?:^|\s)[|>][-+]?([1-9]?)[-+]?(?:\s+#.*)?\s*$`)
	indicators  = regexp.MustCompile(`^ *(?:[-?:][ \t]+)+`)
)

// withoutTabs removes the tabs that the parser takes for indentation: in a blank
// line, before a comment and after a leading -, ? or :. Those in a block scalar are its text.
func withoutTabs(text string) string {
	const outside, undecided = 0, -1
	var out strings.Builder
	margin := outside // the indentation of the block scalar that a line is in
	for line := range strings.Lines(text) {
		indent, rest := len(line)-len(strings.TrimLeft(line, " ")), strings.TrimLeft(line, " \t")
		blank := rest == "" || rest == "\n"
		if margin == undecided && (!blank || indent > 0 && strings.Contains(line, "\t")) {
			margin = indent
		}
		switch {
		case margin > 0 && indent >= margin:
		case blank:
			line = rest
		case rest[0] == '#':
			line, margin = strings.Repeat(" ", indent)+rest, outside
		default:
			lead := indicators.FindString(line)
			line, margin = strings.ReplaceAll(lead, "\t", " ")+line[len(lead):], outside
			if header := blockHeader.FindStringSubmatch(line); header != nil && header[1] == "" {
				margin = undecided
			} else if header != nil {
				margin = 1 // the stated indentation counts from a parent that is not known here
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

var (
	anchorOrAlias = regexp.MustCompile(`[&*](?::?[\pL\pM\pN_./@+$-])+`)
	plainAnchor   = regexp.MustCompile(`^&[\w-]+$`)
	maskedAnchor  = regexp.MustCompile(anchorMask + `(?:[0-9a-f]{2})+_`)
)

// maskAnchors spells names such as &rack.1 in hexadecimal. It leaves alone an alias
// that has no anchor, which is more likely a pattern such as *.txt that lacks quotes.
func maskAnchors(text string) string {
	unusual, left := map[string]bool{}, maxValues // a limit, since each name grows
	return anchorOrAlias.ReplaceAllStringFunc(text, func(found string) string {
		sign, name := found[:1], found[1:]
		if sign == "&" && !plainAnchor.MatchString(found) {
			unusual[name] = true
		}
		if !unusual[name] || left == 0 {
			return found
		}
		left--
		return sign + anchorMask + hex.EncodeToString([]byte(name)) + "_"
	})
}

func restoreAnchor(masked string) string {
	name, _ := hex.DecodeString(masked[len(anchorMask) : len(masked)-1]) // maskedAnchor checked the digits
	return string(name)
}

var (
	// jsonEscape also matches \\, whose second backslash begins no escape.
	jsonEscape   = regexp.MustCompile(`\\[\\/]|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})`)
	maskedEscape = regexp.MustCompile(backslashMask + `(?:/|u[[:xdigit:]]{4}` + backslashMask + `u[[:xdigit:]]{4})`)
)

// maskEscapes hides the two escapes that only JSON had: \/ and a surrogate pair.
func maskEscapes(text string) string {
	return jsonEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return strings.ReplaceAll(escape, `\`, backslashMask)
	})
}

func unescape(masked string) (text string) {
	_ = json.Unmarshal([]byte(`"`+restoreMarks.Replace(masked)+`"`), &text) // maskedEscape matches only valid ones
	return text
}

var (
	// questionMark matches an explicit key's ? with what surrounds it, or any other alone.
	questionMark = regexp.MustCompile(`(?m)(?:^|[\[{,]|[-:][ \t])[ \t]*\?\s|\?`)
	// leadingColon begins a word. After a quote or a closing bracket it would end a key.
	leadingColon = regexp.MustCompile(`([\[{,]|[^"'\]}\s]\s+):([^\s,\[\]{}])`)
)

// maskIndicators hides the ? and : that belong to a plain text, as in [http://a/?b, ::1].
func maskIndicators(text string) string {
	text = questionMark.ReplaceAllStringFunc(text, func(found string) string {
		if found == "?" {
			return questionMask
		}
		return found
	})
	return leadingColon.ReplaceAllString(text, "${1}"+colonMask+"${2}")
}
