package natsnet

import (
	"cmp"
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

	"github.com/convene-go/convene/internal/text/natsurl"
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
	// or a token, with its punctuation percent-encoded. The servers that the
	// cluster advertises are used too. The account must be able to publish and
	// subscribe to "convene.>", in messages of at least 1024 bytes.
	URL string

	// The files that the cluster at URL may ask for. They are read anew for each
	// connection, so they may be renewed in place.
	CredentialsFile string // a user's JWT and seed
	NKeyFile        string // an NKey seed
	TLSCAFile       string // the authorities to trust instead of the system's
	TLSCertFile     string // this client's certificate
	TLSKeyFile      string // its private key

	// Guest is for a process that only looks or gives orders. It never runs a
	// server, and [Transport.Linger] does not wait for it.
	Guest bool

	// Lease is the silence after which the caller suspects a partner, 6 seconds
	// by default. Another server is sought when one is silent for a quarter of that.
	Lease time.Duration

	// Logger is told when servers come and go. By default nobody is.
	Logger *slog.Logger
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
			routes = append(routes, []endpoint{{name: address, url: (&url.URL{Scheme: "nats", Host: address}).String()}})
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
	urls, ok := natsurl.Split(list)
	if !ok {
		return nil, fmt.Errorf("NATS URL number %d is malformed; %s", len(urls)+1, natsurl.Remedy)
	}
	var choices []endpoint
	for _, text := range urls {
		u, _ := url.Parse(text) // Split has parsed it
		choices = append(choices, endpointAt(u))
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

// pingInterval is the unit in which a server's silence is counted. The floor keeps a
// busy machine from being taken for a dead one.
func (c *Config) pingInterval() time.Duration { return max(c.Lease/12, 250*time.Millisecond) }
