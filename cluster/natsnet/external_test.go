//go:build ci

package natsnet

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nkeys"
)

// TestCIAnExistingClusterTakesItsUsualCredentials runs nats-server as a program of its own.
func TestCIAnExistingClusterTakesItsUsualCredentials(t *testing.T) {
	program := filepath.Join(t.TempDir(), "nats-server")
	if out, err := exec.Command("go", "build", "-o", program, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		t.Fatalf("building nats-server: %v\n%s", err, out)
	}
	user, stranger := must[nkeys.KeyPair](t)(nkeys.CreateUser()), must[nkeys.KeyPair](t)(nkeys.CreateUser())
	seedFile := func(k nkeys.KeyPair) string { return write(t, must[[]byte](t)(k.Seed())) }
	operator, creds := newOperator(t)
	_, foreignCreds := newOperator(t)
	cert, key := newCertificate(t)
	otherCert, otherKey := newCertificate(t)
	const plain = "nats://ADDRESS"

	for _, c := range []struct {
		name, server string
		good         Config
		bad          []Config
	}{
		{"open", "", Config{URL: plain}, []Config{{URL: "tls://ADDRESS"}}},
		{
			"password and permissions",
			`authorization { users = [{user: u, password: "secret,/@", permissions: {publish: "convene.plan.>", subscribe: "convene.plan.>"}}] }`,
			Config{URL: "nats://u:secret%2C%2F%40@ADDRESS"},
			[]Config{{URL: plain}, {URL: "nats://u:secret2@ADDRESS"}},
		},
		{"token", `authorization { token: secret }`, Config{URL: "nats://secret@ADDRESS"}, []Config{{URL: "nats://secret2@ADDRESS"}}},
		{
			"nkey", fmt.Sprintf(`authorization { users = [{nkey: %q}] }`, public(t, user)),
			Config{URL: plain, NKeyFile: seedFile(user)},
			[]Config{{URL: plain}, {URL: plain, NKeyFile: seedFile(stranger)}},
		},
		{"creds", operator, Config{URL: plain, CredentialsFile: creds}, []Config{{URL: plain}, {URL: plain, CredentialsFile: foreignCreds}}},
		{
			"tls", fmt.Sprintf(`tls { cert_file: %q, key_file: %q, ca_file: %[1]q, verify: true }`, cert, key),
			Config{URL: "tls://ADDRESS", TLSCAFile: cert, TLSCertFile: cert, TLSKeyFile: key},
			[]Config{{URL: plain}, {URL: plain, TLSCAFile: cert}, {URL: plain, TLSCAFile: cert, TLSCertFile: otherCert, TLSKeyFile: otherKey}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			addresses := freeAddresses(t, 2) // the second stays down
			at := func(config Config) Config {
				config.Namespace = "plan"
				config.URL = strings.ReplaceAll(config.URL, "ADDRESS", addresses[0]) + "," + strings.ReplaceAll(config.URL, "ADDRESS", addresses[1])
				return config
			}
			conf := write(t, fmt.Appendf(nil, "listen: %q\n%s\n", addresses[0], c.server))
			kill := launch(t, program, conf)
			a, b := start(t, at(c.good)), start(t, at(c.good))
			reach(t, a, b)
			if s := a.Status(); s.Embedded != "" || strings.Contains(fmt.Sprint(s), "secret") {
				t.Errorf("status %+v", s)
			}
			for _, bad := range c.bad {
				err := turnedAway(t, at(bad))
				t.Log(err)
				if !errors.Is(err, ErrRefused) || strings.Contains(err.Error(), "secret") {
					t.Errorf("%+v: %v", bad, err)
				}
			}
			kill()
			launch(t, program, conf)
			reach(t, b, a)
		})
	}
}

func launch(t *testing.T, program, conf string) (kill func()) {
	cmd := exec.Command(program, "-c", conf)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // both fail if it is dead already
	t.Cleanup(kill)
	return kill
}
