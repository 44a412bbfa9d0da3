package control

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/convene-go/convene/internal/gossip"
	"github.com/convene-go/convene/internal/result"
)

func TestNoNameLeadsOutOfTheLogs(t *testing.T) {
	for _, name := range []string{"", ".", "..", "../..", "/etc/passwd", "a/../../b", "a\x00"} {
		if path := LogFile("logs", name, name, -1); filepath.Dir(filepath.Dir(path)) != "logs" {
			t.Errorf("%q gives %s", name, path)
		}
	}
}

func TestAnAgentOfTheFirstReleaseSendsNoLogButItsFileIsRead(t *testing.T) {
	old := &source{&answer{}, func(context.Context, *request) (*answer, error) {
		return &answer{Error: gossip.ErrVersion.Error()}, nil
	}}
	js := &Jobs{client: &Client{stateDir: t.TempDir()}, roll: &rollCall{}, serving: map[string]*source{"a": old}}
	job := &Job{Record: &result.Record{Key: result.Key{Member: "a"}, Number: 1}, Committee: "a+b"}
	if _, err := js.Read(t.Context(), job, 0); !errors.Is(err, errAgentOld) {
		t.Errorf("on another host: %v", err)
	}
	path := LogFile(LogDir(js.client.stateDir), "a", "a+b", 1)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("hello"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if piece, err := js.Read(t.Context(), job, 0); err != nil || string(piece.Data) != "hello" {
		t.Errorf("on this host: %+v, %v", piece, err)
	}
}
