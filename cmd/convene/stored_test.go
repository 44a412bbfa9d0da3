package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestTheControlsWorkWhileThePlanIsBroken runs one script for each way to find the state folder.
func TestTheControlsWorkWhileThePlanIsBroken(t *testing.T) {
	for name, c := range map[string]struct{ key, flag string }{
		"default": {},
		"name":    {key: "name: night"},
		"state":   {flag: "--state=elsewhere"},
	} {
		t.Run(name, func(t *testing.T) {
			params := scripts(t, "testdata/stored")
			setup := params.Setup
			params.Setup = func(env *testscript.Env) error {
				env.Setenv("STATE", cmp.Or(c.flag, "--state="))
				plan := c.key + `
committees: {file: committees.txt, header: no}
run_on: first
command: 'if [ $CONVENE_MEMBER = a ]; then echo > began; sleep 600; fi'`
				return errors.Join(setup(env), os.WriteFile(filepath.Join(env.WorkDir, "good.yaml"), []byte(plan), 0o600))
			}
			testscript.Run(t, params)
		})
	}
}
