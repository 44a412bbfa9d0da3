package natsnet

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nkeys"
)

func permitting(permissions string) string {
	return fmt.Sprintf("authorization { users = [{user: u, password: secret, permissions: {%s}}] }", permissions)
}

func TestARuleThatBitesOnlyInUseIsARefusalUntilItIsLifted(t *testing.T) {
	for _, c := range []struct{ name, conf, rule, remedy string }{
		{"publish", permitting(`publish: "other.>"`), "Publish to", `"convene.plan.>"`},
		{"subscribe", permitting(`subscribe: "other.>"`), "Subscription to", `"convene.plan.>"`},
		{"publish to one", permitting(`publish: {deny: "convene.plan.b"}`), `Publish to "convene.plan.b"`, "permissions"},
		{"subscribe to one", permitting(`subscribe: {deny: "convene.plan.b"}`), `Subscription to "convene.plan.b"`, "permissions"},
		{"user removed", "authorization { users = [{user: v, password: x}] }", "Authorization Violation", "password"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := runServer(t, permitting(""))
			config := Config{URL: "u:secret@" + s.address, Namespace: "plan"}
			tr := start(t, config)
			listen(t, tr, "a")
			listen(t, tr, "b")
			awaitServer(t, tr, s.address)
			s.reload(c.conf)
			tr.Send("b", nil)
			awaitRefusal(t, tr, c.rule, c.remedy)
			s.awaitDials(2)
			if err := tr.Status().Servers[0].Err; !errors.Is(err, ErrRefused) || strings.Contains(err.Error(), "secret") {
				t.Errorf("after redialling: %v", err)
			}
			s.reload(permitting(""))
			reach(t, start(t, config), tr)
		})
	}
}

func TestALimitIsNamed(t *testing.T) {
	cert, key := newCertificate(t)
	secure := func(more string) string {
		return fmt.Sprintf("tls {cert_file: %q, key_file: %q, %s}\n", cert, key, more)
	}
	limited := func(limits string) string {
		return "accounts { A: {users: [{user: u, password: secret}], limits: {" + limits + "}} }"
	}
	for _, c := range []struct{ name, conf, want string }{
		{"subscriptions", "max_subscriptions: 2", "raise max_subscriptions"},
		{"an account's subscriptions", limited("max_subscriptions: 2"), "raise max_subscriptions"},
		{"connections", "max_connections: 1", "server's max_connections"},
		{"connections under TLS", secure("") + "max_connections: 1", "server's max_connections"},
		{"connections with TLS first", secure("handshake_first: true") + "max_connections: 1", "server's max_connections"},
		{"an account's connections", limited("max_connections: 1"), "account's max_connections"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := runServer(t, c.conf)
			config := Config{URL: "u:secret@" + s.address}
			if strings.Contains(c.conf, "tls") {
				config.TLSCAFile = cert
			}
			awaitServer(t, start(t, config), s.address)
			tr := start(t, config)
			for _, address := range []string{"a", "b", "c"} {
				listen(t, tr, address)
			}
			awaitRefusal(t, tr, c.want)
		})
	}
}

func TestWhatCannotWorkIsRefusedAtOnceAndWithoutTheSecret(t *testing.T) {
	cert, key := newCertificate(t)
	misnamed, misnamedKey := newCertificate(t, "other.invalid")
	secure := fmt.Sprintf("tls {cert_file: %q, key_file: %q}", cert, key)
	for _, c := range []struct {
		conf, scheme, ca, want string
		websocket              bool
	}{
		{conf: "max_payload: 512", want: "512 bytes, and at least 1024"},
		{conf: "accounts { A: {users: [{user: u, password: secret}], limits: {max_payload: 100}} }", want: "100 bytes, and at least 1024"},
		{conf: "max_control_line: 100", want: "max_control_line"},
		{conf: secure, want: "uses TLS"},
		{conf: strings.Replace(secure, "}", ", handshake_first: true}", 1), want: "uses TLS"},
		{conf: strings.Replace(secure, "}", ", verify: true}", 1), ca: cert, want: "tls_cert"},
		{conf: fmt.Sprintf("tls {cert_file: %q, key_file: %q}", misnamed, misnamedKey), ca: misnamed, want: "another name"},
		{scheme: "tls://", want: "does not offer TLS"},
		{scheme: "ws://", want: "not WebSocket"},
		{conf: "no_tls: true", websocket: true, want: "speaks HTTP"},
		{conf: "no_tls: true", websocket: true, scheme: "wss://", want: "use a ws://"},
		{conf: secure, websocket: true, scheme: "ws://", want: "use a wss://"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			var address string
			if c.websocket {
				_, address, _ = strings.Cut(runServer(t, "websocket {listen: 127.0.0.1:-1, "+c.conf+"}").WebsocketURL(), "://")
			} else {
				address = runServer(t, c.conf).address
			}
			err := turnedAway(t, Config{URL: c.scheme + "u:secret@" + address, TLSCAFile: c.ca})
			if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
				t.Error(err)
			}
		})
	}
}

func TestCredentialsThatEndAreNamedAndMayBeRenewedInPlace(t *testing.T) {
	for _, how := range []string{"expired", "revoked"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			a := newAccount(t)
			s := runServer(t, a.conf())
			name, creds := a.user(map[string]int64{"expired": time.Now().Unix() + 3}[how])
			config := Config{URL: s.address, CredentialsFile: write(t, creds)}
			tr := start(t, config)
			awaitServer(t, tr, s.address)
			if how == "revoked" {
				a.claims.Revoke(name)
				a.push(s)
			}
			awaitRefusal(t, tr, how, "new credentials")
			_, creds = a.user(0)
			rewrite(t, config.CredentialsFile, creds[:20])
			awaitRefusal(t, tr, config.CredentialsFile)
			rewrite(t, config.CredentialsFile, creds)
			reach(t, tr, start(t, config))
		})
	}
}

func TestASeedIsNeverSentAsAJWT(t *testing.T) {
	seed := must[[]byte](t)(must[nkeys.KeyPair](t)(nkeys.CreateUser()).Seed())
	config := Config{CredentialsFile: write(t, seed)}
	if _, err := config.credentials(nil); err == nil || strings.Contains(err.Error(), string(seed)) {
		t.Error(err)
	}
}

func TestWhatLoadCausesIsNoRefusal(t *testing.T) {
	config := Config{URL: "x"}
	for _, text := range []string{
		"nats: Authentication Timeout", "Secure Connection - TLS Required", "nats: stale connection",
		"Connection throttling is active. Please try again later.", `nats: expected 'PONG', got 'CONNECT {"pass":"secret"}'`,
	} {
		if err := config.explain(errors.New(text)); errors.Is(err, ErrRefused) || strings.Contains(err.Error(), "secret") {
			t.Error(err)
		}
	}
}
