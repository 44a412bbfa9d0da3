//go:build ci && linux

package fleettest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// convene is the program under test.
var convene string

func TestMain(m *testing.M) {
	flag.StringVar(&convene, "program", "", "the absolute `path` of the program to test, instead of one built now")
	_ = flag.Set("test.parallel", "8") // these tests mostly wait
	flag.Parse()
	if convene == "" {
		dir, err := os.MkdirTemp("", "fleettest")
		if err == nil {
			defer os.RemoveAll(dir)
			convene, err = build(dir)
		}
		if err != nil {
			panic(err)
		}
	}
	m.Run()
}

func build(dir string, flags ...string) (program string, _ error) {
	program = filepath.Join(dir, "convene")
	args := append(append([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", program}, flags...), "../../../cmd/convene")
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return program, nil
}
