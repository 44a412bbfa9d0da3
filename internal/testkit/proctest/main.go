package proctest

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Main runs a package's tests, with the path of the program under test in convene.
func Main(m *testing.M, convene *string) {
	flag.StringVar(convene, "program", "", "the absolute `path` of the program to test, instead of one built now")
	_ = flag.Set("test.parallel", "8") // these tests mostly wait
	flag.Parse()
	if *convene == "" {
		dir, err := os.MkdirTemp("", "proctest")
		if err == nil {
			defer os.RemoveAll(dir)
			*convene, err = Build(dir)
		}
		if err != nil {
			panic(err)
		}
	}
	m.Run()
}

// Build makes the program in dir. The flags are for "go build".
func Build(dir string, flags ...string) (program string, _ error) {
	program = filepath.Join(dir, "convene")
	args := append(append([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", program}, flags...), "github.com/convene-go/convene/cmd/convene")
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return program, nil
}
