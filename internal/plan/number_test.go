package plan

import (
	"strings"
	"testing"
)

func TestAWholeNumberHasManySpellings(t *testing.T) {
	for text, want := range map[string]int{
		"010": 10, "+3": 3, "-0": 0, "2.0": 2, "2.": 2, "1e3": 1000, "1E+2": 100, ".5e1": 5, "0x1F": 31, "0o17": 15,
	} {
		same(t, text, mustParse(t, work+pair+"retries: "+text).Retries, want)
	}
	for _, text := range []string{"1e-1", "1e30", "1e999", "-1.0", ".inf", "nan", "1_0", "0b1", "0x", "0x1p1", "0o8", "0xFFFFFFFFF"} {
		if _, err := Parse("plan.yaml", []byte(work+pair+"retries: "+text)); err == nil || !strings.Contains(err.Error(), "whole number") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
