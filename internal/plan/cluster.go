package plan

import (
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/convene-go/convene/internal/text/natsurl"
	"github.com/convene-go/convene/internal/text/phrase"
)

const (
	defaultPort        = "7400"
	defaultLease       = 6 * time.Second
	defaultAbsentAfter = 2 * time.Minute
	maxServers         = 32 // the limit of package natsnet
)

// readCluster opens none of the files that it names: "convene run" needs none,
// and a key is often made after the plan.
func readCluster(v value) Cluster {
	get := v.fields(clusterKeys, "write its keys indented below it, such as 'servers: [node01:7400]'")
	c := Cluster{
		Servers:     readServers(get("servers")),
		Key:         get("key").secretFile(),
		URL:         readURL(get("url")),
		Credentials: get("credentials").secretFile(),
		NKey:        get("nkey").secretFile(),
		TLSCA:       get("tls_ca").path(),
		TLSCert:     get("tls_cert").path(),
		TLSKey:      get("tls_key").secretFile(),
		Lease:       get("lease").duration(defaultLease, 60*time.Millisecond),
		AbsentAfter: get("absent_after").duration(defaultAbsentAfter, 0),
	}
	for _, key := range []string{"credentials", "nkey", "tls_ca", "tls_cert", "tls_key"} {
		if get(key).given() && c.URL == "" {
			get(key).fail("add url, or for embedded servers use key, which 'convene keygen' writes", "it applies only to an existing NATS cluster")
		}
	}
	switch {
	case c.URL != "" && c.Servers != nil:
		get("url").fail("keep servers for agents to embed them, or url for an existing NATS cluster", "the plan also has servers")
	case c.Credentials != "" && c.NKey != "":
		get("nkey").fail("keep one: a credentials file holds its own seed", "the plan also has credentials")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		v.fail("give both, or neither", "tls_cert and tls_key go together")
	case c.Key != "" && c.TLSCA+c.TLSCert != "":
		get("key").fail("keep key, or the tls_ files", "the plan also has other TLS files")
	}
	return c
}

func readServers(v value) (servers []string) {
	const remedy = `write host:port, such as node01:7400 or "[2001:db8::1]:7400"`
	for _, item := range v.items() {
		texts := []string{item.scalar(remedy)}
		if strings.Contains(texts[0], "://") {
			item.fail("for an existing NATS cluster use url; here, "+remedy, "found a URL")
		}
		if !strings.HasPrefix(texts[0], "[") { // a leading bracket opens an IPv6 address, not a range
			texts = item.expand(texts[0], true)
		}
		for _, text := range texts {
			if !strings.Contains(text, ":") {
				text += ":" + defaultPort
			}
			if host, ok := hostIn(text); !ok || host == "" {
				item.fail(remedy, "%q is not an address", clip(text))
			} else if len(servers) == maxServers {
				item.fail("three are usually enough, since every agent sends through all of them", "there are more than %d", maxServers)
			} else if !slices.Contains(servers, text) {
				servers = append(servers, text)
			}
		}
	}
	if v.given() && servers == nil {
		v.fail(remedy, "the list is empty")
	}
	return servers
}

var hostName = regexp.MustCompile(`^[\w.:%-]*$`)

// hostIn returns the host of host:port, and whether the whole is well formed.
func hostIn(address string) (string, bool) {
	host, port, err := net.SplitHostPort(address)
	n, _ := strconv.Atoi(port)
	return host, err == nil && 0 < n && n < 1<<16 && hostName.MatchString(host)
}

// restOfURL matches a comment that is the end of a URL with " #" in its secret.
var restOfURL = regexp.MustCompile(`^#\S*@\S+$`)

// readURL never quotes a URL, which may hold a password.
func readURL(v value) string {
	var lists, urls []string
	for _, item := range v.items() {
		text := item.scalar(natsurl.Remedy)
		if !strings.Contains(text, "@") && restOfURL.MatchString(item.node.LineComment) {
			item.fail(natsurl.Remedy, "YAML takes its end for a comment")
		}
		lists = append(lists, text)
	}
	if v.given() && v.node.Style&yaml.FlowStyle != 0 { // within brackets, YAML too splits at a secret's comma
		lists = []string{strings.Join(lists, ",")}
	}
	for i, list := range lists {
		some, ok := natsurl.Split(list)
		if urls = append(urls, some...); !ok && v.given() {
			v.items()[i].fail(natsurl.Remedy, "number %d is not a NATS URL", len(urls)+1)
		}
	}
	if v.given() && urls == nil {
		v.fail(natsurl.Remedy, "the list is empty")
	}
	return strings.Join(urls, ",")
}

// secretFile is path, but refuses the secret itself, which every error about the file would show.
func (v value) secretFile() string {
	if v.is(yaml.ScalarNode) && inlineKey.MatchString(v.node.Value) {
		v.fail("put it in a file, and write that file's name here", "found the secret itself")
	}
	return v.path()
}

func readMetrics(v value) string {
	address := v.word()
	if _, ok := hostIn(address); v.given() && !ok {
		v.fail("write 127.0.0.1:9464 for this machine alone, or :9464 for every interface", "%q is not an address", clip(address))
	}
	return address
}

// someOf quotes the first few names for a message.
func someOf(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), 3)] {
		quoted = append(quoted, strconv.Quote(clip(name)))
	}
	return phrase.SomeOf(quoted, len(names))
}
