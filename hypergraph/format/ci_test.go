//go:build ci

package format_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/convene-go/convene/hypergraph/format"
	"github.com/convene-go/convene/internal/show/inspect"
)

func TestCIPublicFilesGiveTheirCounts(t *testing.T) {
	const folder = "../../../shared/data"
	type counts struct {
		Format                        format.Format
		Members, Committees, Distinct int
	}
	var files []struct {
		File    string
		Invalid bool
		counts
	}
	data, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err := errors.Join(err, json.Unmarshal(data, &files)); err != nil || len(files) == 0 {
		t.Fatalf("no list of files: %v", err)
	}
	for _, want := range files {
		data, err := os.ReadFile(filepath.Join(folder, want.File))
		if err != nil {
			t.Fatal(err)
		}
		for how, save := range savings {
			// The file's name is withheld, so that only its content can tell the format.
			for _, forced := range []format.Format{want.Format, ""} {
				if forced == "" && want.Format == format.Hosts {
					continue
				}
				r, err := format.Read(strings.NewReader(save(string(data))), format.Options{Format: forced})
				if bad, ok := errors.AsType[*format.Error](err); want.Invalid && ok && bad.Line > 0 {
					continue
				} else if want.Invalid || err != nil {
					t.Errorf("%s, %s, as %q: the error is %v", want.File, how, forced, err)
					continue
				}
				s := inspect.Of(r)
				if got := (counts{s.Format, s.Members, s.Committees, s.Distinct}); got != want.counts {
					t.Errorf("%s, %s, as %q: got %+v, want %+v", want.File, how, forced, got, want.counts)
				}
			}
		}
	}
}
