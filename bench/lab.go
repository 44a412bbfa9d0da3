package main

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/convene-go/convene/internal/testkit/hostlab"
)

// lab is a login node and hosts with sshd, which all share this machine's processors.
type lab struct{ *hostlab.Lab }

func withLab(ctx context.Context, config hostlab.Config, use func(lab) error) error {
	return withConvene(ctx, func(convene string) error {
		config.Dir, config.Program = filepath.Dir(convene), convene
		l, err := hostlab.New(config)
		if err != nil {
			return err
		}
		defer l.Close()
		return use(lab{l})
	})
}

// timed runs a command on the login node, and returns its seconds from start to exit.
func (l lab) timed(ctx context.Context, argv ...string) (float64, error) {
	argv = l.Command(argv...)
	began := time.Now()
	_, err := output(command(ctx, argv[0], argv[1:]...))
	return time.Since(began).Seconds(), err
}

// run is timed for a plan over ssh, from its beginning. It fails unless every committee succeeds.
func (l lab) run(ctx context.Context, plan string) (seconds float64, _ error) {
	if err := os.WriteFile(filepath.Join(l.WorkDir(), "plan.yaml"), []byte(plan), 0o600); err != nil {
		return 0, err
	}
	if err := os.RemoveAll(filepath.Join(l.WorkDir(), ".convene")); err != nil {
		return 0, err
	}
	return l.timed(ctx, "convene", "run", "plan.yaml", "--via", "ssh")
}
