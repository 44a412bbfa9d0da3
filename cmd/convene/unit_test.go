package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestSystemdKeepsRestartingAnAgentThatCannotGoOn(t *testing.T) {
	text, err := os.ReadFile("../../examples/convene@.service")
	if err != nil {
		t.Fatal(err)
	}
	unit, section := map[string][]string{}, ""
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "[") {
			section = strings.TrimSpace(line)
		} else if key, value, ok := strings.Cut(line, "="); ok {
			unit[section+key] = append(unit[section+key], strings.Fields(value)...)
		}
	}
	for _, key := range []string{"[Service]RestartPreventExitStatus", "[Service]SuccessExitStatus"} {
		// NOPERMISSION is systemd's name for 4.
		if slices.Contains(unit[key], fmt.Sprint(statusBroken)) || slices.Contains(unit[key], "NOPERMISSION") {
			t.Errorf("%s lists %d", key, statusBroken)
		}
	}
	for key, want := range map[string]string{"[Service]Restart": "on-failure", "[Unit]StartLimitIntervalSec": "0"} {
		if !slices.Equal(unit[key], []string{want}) {
			t.Errorf("%s is %q, want %s", key, unit[key], want)
		}
	}
}
