//go:build ci

package hostrange

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestCISlurmUndoesFold(t *testing.T) {
	// Without a configuration, scontrol would look for one in the DNS. It needs no controller.
	config := filepath.Join(t.TempDir(), "slurm.conf")
	if err := os.WriteFile(config, []byte("ClusterName=test\nSlurmctldHost=localhost\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLURM_CONF", config)
	scontrol := func(text string) ([]string, error) {
		out, err := exec.Command("scontrol", "show", "hostnames", text).CombinedOutput()
		return strings.Fields(string(out)), err
	}
	foldsBack(t, 200, scontrol)

	many, _ := Expand("n[1-70000]")
	text, _ := Fold(many)
	if got, err := scontrol(text); err != nil || len(got) != len(many) {
		t.Errorf("%s: %d names, %v", text, len(got), err)
	}
}
