package topology

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	ansibleCount   = regexp.MustCompile(`^hosts \((\d{1,9})\):$`)
	ansibleWarning = regexp.MustCompile(`^\[[A-Z ]*WARNING\]: `)
)

func isAnsibleList(f File) bool {
	if !strings.Contains(f.head(), "hosts (") {
		return false
	}
	for _, line := range dataLines(f.head()) {
		if ansibleCount.MatchString(line) {
			return true
		}
	}
	return false
}

// readAnsibleList reads the output of "ansible all --list-hosts". Only Ansible's warnings, which
// it wraps over several lines, may come before the count.
func readAnsibleList(text string) (*Listing, error) {
	var listing Listing
	var limits collector
	countLine, count := 0, 0
	for number, line := range dataLines(text) {
		switch {
		case countLine == 0 && ansibleCount.MatchString(line):
			countLine = number
			count, _ = strconv.Atoi(ansibleCount.FindStringSubmatch(line)[1])
		case countLine == 0 && len(listing.Warnings) > 0:
		case countLine == 0 && ansibleWarning.MatchString(line):
			listing.Warnings = []string{fmt.Sprintf("line %d: Ansible warned, so hosts may be missing: %.64q", number, line)}
		case countLine == 0 || isNoAnsibleName(line):
			return nil, onLine(number, fmt.Errorf("%.64q is not a host in Ansible's list; save the output of one 'ansible all --list-hosts' alone", line))
		default:
			if err := cmp.Or(checkName(line), limits.charge(1, len(line))); err != nil {
				return nil, onLine(number, err)
			}
			listing.Hosts = append(listing.Hosts, line)
		}
	}
	switch {
	case count != len(listing.Hosts):
		return nil, onLine(countLine, fmt.Errorf("the count is %d, but the list has %d; save Ansible's output again, or remove this line", count, len(listing.Hosts)))
	case count == 0:
		return nil, onLine(countLine, errors.New("the list has no hosts; check Ansible's pattern, and give it the inventory with -i"))
	}
	return &listing, nil
}
