package natsnet

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
)

// ErrRefused is wrapped by the error for a server that is up but keeps this process
// out: for its key or credentials, its permissions, or a limit. The error names the
// rule and the remedy. Trying again will not help until something has changed.
var ErrRefused = errors.New("access refused")

func refused(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// fullError is the refusal of a server that has no room now.
type fullError struct{ error }

func (e fullError) Unwrap() error { return e.error }

func mayYetAdmit(s Server) bool {
	_, full := errors.AsType[fullError](s.Err)
	return full || !errors.Is(s.Err, ErrRefused)
}

// refusal returns the error of the first server that refuses this process, if any. In a
// cluster any one server will do, so each is heard first.
func (t *Transport) refusal(servers []Server) error {
	i := slices.IndexFunc(servers, func(s Server) bool { return errors.Is(s.Err, ErrRefused) })
	if i < 0 || t.config.URL != "" && slices.ContainsFunc(servers, func(s Server) bool { return errors.Is(s.Err, errNotTried) }) {
		return nil
	}
	return fmt.Errorf("server %s: %w", servers[i].Address, servers[i].Err)
}

// says reports whether err has one of a server's phrases. At the handshake nats.go
// passes them on without always wrapping an error of its own.
func says(err error, phrases ...string) bool {
	text := strings.ToLower(err.Error())
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// withdrawn reports whether err says that credentials have expired or been revoked. A
// server says so only as it ends a connection; to a new one it gives no reason.
func withdrawn(err error) bool {
	return says(err, "authentication expired", "authentication revoked")
}

// explain wraps a refusal in ErrRefused, with the remedy. Any other error may be
// temporary, a timeout of authentication or of the TLS handshake among them.
func (c *Config) explain(err error) error {
	if errors.Is(err, ErrRefused) {
		return err
	}
	// What a server quotes back from CONNECT has the password or token.
	if text, _, quotes := strings.Cut(err.Error(), "{"); quotes {
		err = errors.New(text + "…")
	}
	if refusal := c.explainTLS(err); refusal != nil {
		return refusal
	}
	if refusal := c.explainRule(err); refusal != nil {
		return refusal
	}
	return err
}

func (c *Config) explainTLS(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, misnamed := errors.AsType[x509.HostnameError](err)
	op, _ := errors.AsType[*net.OpError](err)
	rejected := op != nil && op.Op == "remote error" // how crypto/tls reports the peer's alert
	plain := errors.Is(err, nats.ErrSecureConnWanted)
	keyed, ours := c.KeyFile != "", c.URL == ""
	switch {
	case (untrusted || rejected) && keyed:
		return refused("its key is not the one in %s; copy one and the same key file to every host", c.KeyFile)
	case (untrusted || rejected) && ours:
		return refused("it demands a key and none is given; copy its key file here and name it as the key (cluster.key in a plan)")
	case plain && keyed:
		return refused("it runs without a key, unlike this process; give everybody the same key file")
	case misnamed:
		return refused("its TLS certificate is for another name (%v); use that name in the URL", err)
	case untrusted:
		return refused("it uses TLS, and its certificate is not trusted (%v); give the cluster's CA file (cluster.tls_ca in a plan)", err)
	case rejected:
		return refused("it does not accept this client (%v); give a TLS certificate that it trusts (cluster.tls_cert and tls_key in a plan)", err)
	case plain:
		return refused("it does not offer TLS; use a nats:// URL and no TLS files")
	}
	return nil
}

func (c *Config) explainRule(err error) error {
	said := strings.TrimPrefix(strings.TrimPrefix(err.Error(), nats.ErrPermissionViolation.Error()+": "), "nats: ")
	switch {
	case c.URL == "" && says(err, nats.AUTHORIZATION_ERR):
		return refused("it demands NATS credentials, so it is not one of ours; choose another port, or give it as the URL")
	case says(err, nats.ACCOUNT_AUTHENTICATION_EXPIRED_ERR):
		return refused("%s; have the cluster's operator renew the account", said)
	case withdrawn(err):
		return refused("%s; get new credentials, which may replace the old in their file", said)
	case says(err, nats.AUTHORIZATION_ERR):
		return refused("%s; check the user and password, token, credentials file or NKey, and that it has not expired or been revoked", said)
	case errors.Is(err, nats.ErrNkeysNotSupported):
		return refused("it takes no NKeys; give the credentials that its authorization asks for")
	case says(err, "too many tokens"):
		return refused("%s; raise the server's max_sub_tokens to 3", said)
	case says(err, nats.PERMISSIONS_ERR):
		return refused("%s; give this user permissions to publish and subscribe to %q", said, "convene."+token(c.Namespace)+".>")
	case says(err, nats.MAX_SUBSCRIPTIONS_ERR):
		return refused("%s; raise max_subscriptions of the server, or that limit of the account or user: "+
			"an agent needs two for each of its members, and two more", said)
	case says(err, nats.MAX_CONNECTIONS_ERR):
		return fullError{refused("%s; raise the server's max_connections: each agent needs one, and so do status and the controls", said)}
	case says(err, nats.MAX_ACCOUNT_CONNECTIONS_ERR):
		return fullError{refused("%s; raise the account's max_connections: each agent needs one, and so do status and the controls", said)}
	case says(err, "maximum control line"):
		return refused("maximum control line exceeded; raise the server's max_control_line, which must hold the credentials")
	case says(err, "attempted to connect to"): // the port for routes, gateways or leaf nodes
		return refused("%s; give the port on which it listens for clients", said)
	}
	return nil
}
