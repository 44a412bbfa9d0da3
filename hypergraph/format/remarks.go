package format

import "fmt"

// nowhere is the offset of a remark about the whole file.
const nowhere = -1

// remarks keeps the first note or warning of each kind and counts the rest.
type remarks []remark

type remark struct {
	kind, text  string
	at, further int
}

func (rs *remarks) add(at int, format string, args ...any) {
	for i := range *rs {
		if old := &(*rs)[i]; old.kind == format {
			old.further++
			return
		}
	}
	*rs = append(*rs, remark{kind: format, text: fmt.Sprintf(format, args...), at: at})
}

// addAll adds remarks that are about no offset, but for any that is empty.
func (rs *remarks) addAll(texts ...string) {
	for _, text := range texts {
		if text != "" {
			*rs = append(*rs, remark{text: text, at: nowhere})
		}
	}
}

func (rs *remarks) list(r *reader) []string {
	var texts []string
	for _, m := range *rs {
		if m.at != nowhere {
			m.text = fmt.Sprintf("line %d: %s", r.lineAt(m.at), m.text)
		}
		if m.further > 0 {
			m.text += fmt.Sprintf(" (and %d more like it)", m.further)
		}
		texts = append(texts, m.text)
	}
	return texts
}
