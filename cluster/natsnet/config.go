package natsnet

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// maxServers bounds the cost of a frame, which goes through every server.
const maxServers = 32

// Config says how to reach the others. Set either Servers or URL.
type Config struct {
	// Namespace keeps users of the same servers apart: only transports with
	// equal namespaces hear each other. It is any text, and no access control.
	Namespace string

	// Servers lists up to 32 independent servers as "host:port"; three is
	// usual. The transport runs the first one that is this machine's and not
	// yet taken. Until it has one, it keeps trying.
	Servers []string

	// KeyFile names a file made by [WriteKey], the same for everybody. Without
	// it, Servers may hold only loopback addresses.
	KeyFile string

	// URL names an existing NATS cluster: one URL, or several separated by
	// commas, of which one is used at a time. Each may hold a user and password
	// or a token. The account must be able to publish and subscribe to
	// "convene.>".
	URL string

	// The files that the cluster at URL may ask for.
	CredentialsFile string // a user's JWT and seed
	NKeyFile        string // an NKey seed
	TLSCAFile       string // the authorities to trust instead of the system's
	TLSCertFile     string // this client's certificate
	TLSKeyFile      string // its private key

	// Guest is for a process that only looks or gives orders. It never runs a
	// server, and [Transport.Linger] does not wait for it.
	Guest bool

	// Lease is the silence after which the caller suspects a partner, 6 seconds
	// by default. A silent server is given up in about a quarter of that.
	Lease time.Duration

	// Logger is told when servers come and go. By default nobody is.
	Logger *slog.Logger
}

// endpoint is one server to dial.
type endpoint struct {
	name string // without credentials, and so fit to show
	url  string
}

// routes returns, for each connection to keep, the servers that may provide it.
func (c *Config) routes() ([][]endpoint, error) {
	switch {
	case c.URL != "" && len(c.Servers) > 0:
		return nil, errors.New("both servers and a URL are given; keep the URL for an existing NATS cluster, or the servers to run them here")
	case c.URL != "":
		choices, err := parseURLs(c.URL)
		return [][]endpoint{choices}, err
	case len(c.Servers) == 0:
		return nil, errors.New("no servers are given; list some as host:port, or give the URL of a NATS cluster")
	case len(c.Servers) > maxServers:
		return nil, fmt.Errorf("%d servers are given and the limit is %d; every frame goes through each, and three are enough", len(c.Servers), maxServers)
	case cmp.Or(c.CredentialsFile, c.NKeyFile, c.TLSCAFile, c.TLSCertFile, c.TLSKeyFile) != "":
		return nil, errors.New("NATS credentials and TLS files go with a URL; a list of servers takes only the key from 'convene keygen'")
	}
	var routes [][]endpoint
	for _, s := range c.Servers {
		address, err := parseServer(s, c.KeyFile != "")
		if err != nil {
			return nil, fmt.Errorf("server %q: %w", redact(s), err)
		}
		if !slices.ContainsFunc(routes, func(r []endpoint) bool { return r[0].name == address }) {
			routes = append(routes, []endpoint{{address, (&url.URL{Scheme: "nats", Host: address}).String()}})
		}
	}
	return routes, nil
}

// parseServer returns the usual spelling of an entry of Config.Servers.
func parseServer(s string, keyed bool) (string, error) {
	if strings.ContainsAny(s, "/@") {
		return "", errors.New("want host:port; an existing NATS cluster is given as the URL instead")
	}
	host, portText, err := net.SplitHostPort(strings.TrimSpace(s))
	if err != nil || host == "" || strings.ContainsAny(host, " \t,?#") {
		return "", errors.New("want host:port, such as node01:7400 or [::1]:7400")
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("the port must be a number from 1 to 65535")
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, _ := netip.ParseAddr(host) // a name is neither loopback nor unspecified
	switch {
	case ip.IsUnspecified():
		return "", errors.New("want an address that the others can dial")
	case !keyed && !ip.IsLoopback():
		return "", errors.New("without a key only loopback addresses are allowed; " +
			"run 'convene keygen cluster.pem', copy that file to every host, and name it as the key (cluster.key in a plan)")
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10)), nil
}

// parseURLs splits Config.URL. Its errors never quote it: it may hold a secret.
func parseURLs(list string) ([]endpoint, error) {
	var choices []endpoint
	for i, s := range strings.Split(list, ",") {
		s = strings.TrimSpace(s)
		if s == "" {
			continue
		}
		// A later entry with "@" and no scheme may be the rest of a password with a comma.
		// Refuse it, or the password's start would be shown as a host.
		split := false
		if !strings.Contains(s, "://") {
			split = i > 0 && strings.Contains(s, "@")
			s = "nats://" + s
		}
		u, err := url.Parse(s)
		if split || err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") ||
			!slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return nil, fmt.Errorf("NATS URL number %d is malformed; want nats://[user:password@]host[:port] (or tls, ws, wss), with punctuation in the password percent-encoded", i+1)
		}
		choices = append(choices, endpoint{u.Scheme + "://" + u.Host, s})
	}
	if len(choices) == 0 {
		return nil, errors.New("the NATS URL is blank")
	}
	// Spread a fleet's clients over the cluster.
	rand.Shuffle(len(choices), func(i, j int) { choices[i], choices[j] = choices[j], choices[i] })
	return choices, nil
}

// redact hides whatever precedes an "@".
func redact(s string) string {
	if i := strings.LastIndexByte(s, '@'); i >= 0 {
		return "…" + s[i:]
	}
	return s
}

// credentials returns the options that get a client in. It reads each file
// once, so that a bad one is an error now and not a failure to connect later.
func (c *Config) credentials(key *tls.Config) ([]nats.Option, error) {
	switch {
	case c.CredentialsFile != "" && c.NKeyFile != "":
		return nil, errors.New("both a NATS credentials file and an NKey file are given; keep one")
	case (c.TLSCertFile == "") != (c.TLSKeyFile == ""):
		return nil, errors.New("a TLS certificate and its private key go together; give both")
	case key != nil && cmp.Or(c.TLSCAFile, c.TLSCertFile) != "":
		return nil, errors.New("both a key from 'convene keygen' and TLS files are given; keep one")
	}
	var options []nats.Option
	if key != nil {
		options = append(options, nats.Secure(key))
	}
	if c.TLSCAFile != "" {
		options = append(options, nats.RootCAs(c.TLSCAFile))
	}
	if c.TLSCertFile != "" {
		options = append(options, nats.ClientCert(c.TLSCertFile, c.TLSKeyFile))
	}
	if c.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(c.CredentialsFile))
	}
	if c.NKeyFile != "" {
		option, err := nats.NkeyOptionFromSeed(c.NKeyFile)
		if err != nil {
			return nil, fmt.Errorf("NKey file %s: %w", c.NKeyFile, err)
		}
		options = append(options, option)
	}
	var trial nats.Options
	for _, option := range options {
		if err := option(&trial); err != nil {
			return nil, fmt.Errorf("reading the NATS credentials: %w", err)
		}
	}
	if trial.SignatureCB != nil {
		if _, err := trial.SignatureCB([]byte("trial")); err != nil {
			return nil, fmt.Errorf("NATS credentials file %s: %w", cmp.Or(c.CredentialsFile, c.NKeyFile), err)
		}
	}
	return options, nil
}

// pingInterval is such that three unanswered ones end a connection well within
// a lease. The floor keeps a busy machine from being taken for a dead one.
func (c *Config) pingInterval() time.Duration { return max(c.Lease/12, 250*time.Millisecond) }
