package plan

import (
	"strings"
	"testing"
)

func TestAHostFilesHeaderIsSettledInThePlan(t *testing.T) {
	const input, rest = "box,owner\nn1,u1\nn2,u2", "}\ncommittees: {combinations: 1}"
	if _, err := loadWith(t, work+"members: {file: input"+rest, input); err == nil || !strings.Contains(err.Error(), "header: yes") {
		t.Errorf("got %v", err)
	}
	p, err := loadWith(t, work+"members: {file: input, header: yes"+rest, input)
	must(t, err)
	same(t, "rosters", rosters(p), "n1 n2")
	same(t, "warnings", len(p.Warnings), 0)
}

func TestAMissingIncludeIsNamed(t *testing.T) {
	_, err := loadWith(t, work+"members: {file: input}\ncommittees: {combinations: 1}", "NodeName=n1\nInclude more.conf")
	if err == nil || !strings.Contains(err.Error(), "more.conf") {
		t.Errorf("got %v", err)
	}
}
