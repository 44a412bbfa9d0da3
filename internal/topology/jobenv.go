package topology

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const exported = `^\s*(?:export\s+|declare\s+-\w+\s+)`

var (
	hostVariable = regexp.MustCompile(exported + `?(SLURM_\w*NODELIST(?:_(?:HET|PACK)_GROUP_\d+)?|LSB_HOSTS|LSB_MCPU_HOSTS)\s*=\s*`)
	anyVariable  = regexp.MustCompile(exported + `\w|^\s*[^\s=]+\s*=`)
	// shellValue has no quotes in the output of env, even around spaces.
	shellValue = regexp.MustCompile(`^(?:"([^"$]*)"|'([^'$]*)'|([^"'$#;=]*));?\s*(?:#.*)?$`)
)

// jobHosts reads the environment of a job of Slurm or LSF.
func jobHosts(f File) (*Listing, error) {
	if !f.hasSetting(hostVariable) {
		return nil, nil
	}
	r := newNodeSet()
	begun, inOther := false, false // another variable's value may go on for several lines
	for number, line := range numberedLines(f.Text) {
		var err error
		switch match := hostVariable.FindStringSubmatch(line); {
		case match != nil:
			begun, inOther = true, false
			err = r.addVariable(match[1], line[len(match[0]):])
		case inOther, isComment(line):
		case anyVariable.MatchString(line):
			inOther = true
		case !begun:
			err = r.title(number, line)
		default:
			err = notOf("a job's environment", line)
		}
		if err != nil {
			return nil, onLine(number, err)
		}
	}
	return r.listing("the variable is empty, so save the environment inside a job")
}

func (r *nodeSet) addVariable(name, value string) error {
	match := shellValue.FindStringSubmatch(value)
	if match == nil {
		return fmt.Errorf("%.64q is not a plain value; save the output of env inside a job", value)
	}
	list := strings.ReplaceAll(match[1]+match[2]+match[3], `\`, "") // a shell may escape brackets
	if name != "LSB_MCPU_HOSTS" {
		_, err := r.add(list)
		return err
	}
	for words := strings.Fields(list); len(words) > 0; words = words[2:] {
		if _, err := strconv.Atoi(words[min(1, len(words)-1)]); err != nil || len(words) == 1 {
			return fmt.Errorf("%.64q has no number of slots after it; write LSB_MCPU_HOSTS as in \"a 4 b 4\"", words[0])
		}
		if _, err := r.add(words[0]); err != nil {
			return err
		}
	}
	return nil
}
