package natsnet

import (
	"bytes"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
)

var quiet = slog.New(slog.DiscardHandler)

func TestAWrongKeyOrNoneIsToldSoThoughOtherServersAreDown(t *testing.T) {
	right := keyFile(t)
	for _, c := range []struct{ server, client, want string }{
		{right, keyFile(t), "copy one and the same key file"},
		{right, "", "it demands a key and none is given"},
		{"", right, "it runs without a key"},
	} {
		servers := freeAddresses(t, 3)
		serving := start(t, Config{Servers: servers[1:2], KeyFile: c.server})
		err := turnedAway(t, Config{Servers: servers, KeyFile: c.client, Guest: true})
		if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), servers[1]) {
			t.Errorf("got %v, want %q about %s", err, c.want, servers[1])
		}
		if n := serving.Status().Clients; n != 0 {
			t.Errorf("%d clients got in", n)
		}
	}
}

func TestRunningAServerDoesNotHideAWrongKey(t *testing.T) {
	servers := freeAddresses(t, 2)
	start(t, Config{Servers: servers[:1], KeyFile: keyFile(t)})
	tr, err := Connect(within(t), Config{Servers: servers, KeyFile: keyFile(t)})
	if err == nil { // so busy a machine that Connect ran out of patience
		defer tr.Close()
		eventually(t, "the refusal", func() bool { err = tr.Status().Servers[0].Err; return errors.Is(err, ErrRefused) })
	}
	if !errors.Is(err, ErrRefused) {
		t.Error(err)
	}
}

func TestWaitReportsARefusalThatComesLater(t *testing.T) {
	servers := freeAddresses(t, 1)
	early := start(t, Config{Servers: servers, KeyFile: keyFile(t), Guest: true})
	start(t, Config{Servers: servers, KeyFile: keyFile(t)})
	if err := early.Wait(within(t)); !errors.Is(err, ErrRefused) {
		t.Error(err)
	}
}

func TestOneServerWithAWrongKeyDoesNotStopTheRest(t *testing.T) {
	config := Config{Servers: freeAddresses(t, 2), KeyFile: keyFile(t)}
	serving := start(t, config)
	start(t, Config{Servers: config.Servers[1:], KeyFile: keyFile(t)})
	reach(t, serving, start(t, config))
}

// A client that trusts our server is not thereby trusted by it.
func TestTheServerAdmitsOnlyHoldersOfTheKey(t *testing.T) {
	path := keyFile(t)
	address := start(t, Config{Servers: freeAddresses(t, 1), KeyFile: path}).Status().Embedded
	key := must[*tls.Config](t)(readKey(path, quiet))
	other := must[*tls.Config](t)(readKey(keyFile(t), quiet))
	for name, certs := range map[string][]tls.Certificate{"none": nil, "another": other.Certificates, "ours": key.Certificates} {
		client := key.Clone()
		client.Certificates = certs
		conn, err := nats.Connect(address, nats.Secure(client), nats.Timeout(patience))
		if (err == nil) != (name == "ours") {
			t.Errorf("with certificate %s: %v", name, err)
		}
		conn.Close()
	}
}

func TestAKeyIsPrivateAndNeverOverwritten(t *testing.T) {
	path := keyFile(t)
	before := must[[]byte](t)(os.ReadFile(path))
	if err := WriteKey(path); !errors.Is(err, os.ErrExist) || !bytes.Equal(before, must[[]byte](t)(os.ReadFile(path))) {
		t.Errorf("writing over a key: %v", err)
	}
	if mode := must[os.FileInfo](t)(os.Stat(path)).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("mode %v", mode)
	}
}

func TestAPastedKeyWorksAndADamagedOneIsNamed(t *testing.T) {
	key := string(must[[]byte](t)(newKey()))
	bare := strings.TrimPrefix(key, keyPreface)
	certificate, _, _ := strings.Cut(key, "-----BEGIN PRIVATE")
	_, otherPrivate, _ := strings.Cut(string(must[[]byte](t)(newKey())), "-----END CERTIFICATE-----")
	for _, c := range []struct {
		name, text string
		good       bool
	}{
		{"CRLF", strings.ReplaceAll(key, "\n", "\r\n"), true},
		{"byte-order mark", "\uFEFF" + bare, true},
		{"indented", strings.ReplaceAll(key, "\n", " \n\n    "), true},
		{"no last newline", strings.TrimSpace(key), true},
		{"empty", "", false},
		{"cut short", key[:len(key)-60], false},
		{"halves of two keys", certificate + otherPrivate, false},
		{"UTF-16", strings.Join(strings.Split(key, ""), "\x00"), false},
	} {
		path := filepath.Join(t.TempDir(), "key")
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := readKey(path, quiet); (err == nil) != c.good || err != nil && !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

// Nothing is dialled here: these are only texts.
func TestABadConfigurationSaysWhatToDoAndKeepsSecrets(t *testing.T) {
	one := func(s string) Config { return Config{Servers: []string{s}} }
	for _, c := range []struct {
		config Config
		want   string
	}{
		{Config{}, "no servers"},
		{one("node01:7400"), "convene keygen"},
		{one("192.0.2.1:7400"), "convene keygen"},
		{one("0.0.0.0:7400"), "the others can dial"},
		{one(":7400"), "want host:port"},
		{one("127.0.0.1"), "want host:port"},
		{one("127.0.0.1:0"), "from 1 to 65535"},
		{one("127.0.0.1:74000"), "from 1 to 65535"},
		{one("nats://u:secret@127.0.0.1:1"), "as the URL"},
		{Config{Servers: make([]string, maxServers+1)}, "the limit is"},
		{Config{Servers: []string{"127.0.0.1:1"}, URL: "127.0.0.1:1"}, "both"},
		{Config{Servers: []string{"127.0.0.1:1"}, CredentialsFile: "x"}, "go with a URL"},
		{Config{URL: "nats://u:secret%@127.0.0.1:1"}, "percent-encoded"},
		{Config{URL: "nats://secret/x@127.0.0.1:1"}, "percent-encoded"},
		{Config{URL: "nats://u:1,secret@127.0.0.1:1"}, "percent-encoded"},
		{Config{URL: "http://127.0.0.1:1"}, "malformed"},
		{Config{URL: " , "}, "blank"},
		{Config{URL: "127.0.0.1:1", TLSCertFile: "x"}, "give both"},
		{Config{URL: "127.0.0.1:1", TLSCAFile: "missing.pem"}, "missing.pem"},
		{Config{URL: "127.0.0.1:1", CredentialsFile: "missing.creds"}, "missing.creds"},
		{Config{URL: "127.0.0.1:1", CredentialsFile: "key.go"}, "key.go"},
		{Config{URL: "127.0.0.1:1", NKeyFile: "key.go"}, "key.go"},
	} {
		_, err := c.config.routes()
		if err == nil {
			_, err = c.config.credentials(nil)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v, want %q", c.config, err, c.want)
		}
	}
}

func TestAServerListensWhereTheOthersLookForIt(t *testing.T) {
	config := Config{Servers: []string{"LocalHost:7400", " 127.0.0.1:07400", "[::1]:7400"}}
	routes := must[[][]endpoint](t)(config.routes())
	if len(routes) != 2 || routes[0][0].name != "127.0.0.1:7400" || routes[1][0].url != "nats://[::1]:7400" {
		t.Errorf("routes %v", routes)
	}
	for address, want := range map[string]string{"127.0.0.2:7400": "127.0.0.2", "[::1]:7400": "::1", "node01:7400": "0.0.0.0"} {
		if host, port := bindAddress(address); host != want || port != 7400 {
			t.Errorf("%s binds %s port %d", address, host, port)
		}
	}
	// Numbers and this machine's name need no look-up.
	own := []string{"127.0.0.2:1", must[string](t)(os.Hostname()) + ":2"}
	if got := ownAddresses(t.Context(), append([]string{"203.0.113.77:3"}, own...)); !slices.Equal(got, own) {
		t.Errorf("own addresses %q, want %q", got, own)
	}
}
