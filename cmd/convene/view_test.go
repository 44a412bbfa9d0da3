package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestViewServesAPlanOrATraceOnLoopbackUntilStopped(t *testing.T) {
	for want, content := range map[string]string{
		`"mode":"live"`:   "committees: {list: [[a, b]]}\ncommand: 'true'\n",
		`"mode":"replay"`: `{"convene_trace":1,"members":["a"],"committees":[]}`,
	} {
		path := filepath.Join(t.TempDir(), "input")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		printed, stdout := io.Pipe()
		root, ended := newRoot(), make(chan error, 1)
		root.SetArgs([]string{"view", path})
		root.SetOut(stdout)
		root.SetErr(io.Discard)
		go func() {
			err := root.ExecuteContext(ctx)
			stdout.CloseWithError(err)
			ended <- err
		}()

		address, err := bufio.NewReader(printed).ReadString('\n')
		if !strings.HasPrefix(address, "http://127.0.0.1:") {
			t.Fatalf("printed %q, error %v", address, err)
		}
		response, err := http.Get(strings.TrimSpace(address))
		if err != nil {
			t.Fatal(err)
		}
		page, _ := io.ReadAll(response.Body)
		response.Body.Close()
		stop()
		if err := <-ended; err != nil || !strings.Contains(string(page), want) {
			t.Errorf("no %s in %.200s, or error %v", want, page, err)
		}
	}
}
