package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/convene-go/convene/internal/testkit/repotest"
)

func TestCommandsAndFlagsAreKept(t *testing.T) {
	root := newRoot()
	root.InitDefaultVersionFlag()
	var lines []string
	for _, cmd := range append(root.Commands(), root) {
		name := ""
		if cmd != root {
			name = cmd.Name()
			lines = append(lines, cmd.Use)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s --%s = %q", name, flag.Name, flag.DefValue)))
			if flag.Shorthand != "" {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s -%s is --%s", name, flag.Shorthand, flag.Name)))
			}
		})
	}
	repotest.Golden(t, "commands.txt", lines)
}
