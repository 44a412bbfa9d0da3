package natsnet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

// testServer is a server of an existing cluster, set up by a file as real ones are.
type testServer struct {
	*server.Server
	t             *testing.T
	file, address string
}

// With commonConf, lame duck mode cuts nobody while a test lasts.
const commonConf = "listen: 127.0.0.1:-1\nlame_duck_grace_period: 1h\nlame_duck_duration: 2h\n"

func runServer(t *testing.T, conf string) *testServer {
	s := &testServer{t: t, file: write(t, []byte(commonConf+conf))}
	options := must[*server.Options](t)(server.ProcessConfigFile(s.file))
	options.NoSigs, options.NoLog = true, true
	s.Server = must[*server.Server](t)(server.NewServer(options))
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(patience) {
		t.Fatal("the server did not start")
	}
	s.address = s.Addr().String()
	return s
}

// runCluster returns a server for each of confs, once each has a route to all.
func runCluster(t *testing.T, confs ...string) (servers []*testServer) {
	routes := ""
	for _, conf := range confs {
		s := runServer(t, fmt.Sprintf("%s\ncluster {name: c, listen: 127.0.0.1:-1, pool_size: -1, routes: [%s]}", conf, routes))
		servers, routes = append(servers, s), fmt.Sprintf("%s nats://%s,", routes, s.ClusterAddr())
	}
	for _, s := range servers {
		eventually(t, "the cluster forms", func() bool { return s.NumRemotes() == len(confs)-1 })
	}
	return servers
}

func (s *testServer) reload(conf string) {
	rewrite(s.t, s.file, []byte(commonConf+conf))
	if err := s.Reload(); err != nil {
		s.t.Fatal(err)
	}
}

// awaitServer waits until tr uses the server at address.
func awaitServer(t *testing.T, tr *Transport, address string) {
	t.Helper()
	eventually(t, "a connection to "+address, func() bool {
		return slices.ContainsFunc(tr.Status().Servers, func(s Server) bool { return s.Err == nil && strings.HasSuffix(s.Address, address) })
	})
}

// awaitRefusal waits for a refusal that has all these phrases.
func awaitRefusal(t *testing.T, tr *Transport, phrases ...string) {
	t.Helper()
	ctx := within(t)
	for {
		err := tr.Wait(ctx)
		if errors.Is(err, ErrRefused) && !slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(err.Error(), p) }) {
			return
		} else if ctx.Err() != nil {
			t.Fatalf("got %v, want a refusal with %q", err, phrases)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// awaitDials waits until s has been dialled n more times.
func (s *testServer) awaitDials(n uint64) {
	total := func() uint64 { return must[*server.Varz](s.t)(s.Varz(nil)).TotalConnections }
	before := total()
	eventually(s.t, "more connections", func() bool { return total() >= before+n })
}

func write(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	rewrite(t, path, content)
	return path
}

func rewrite(t *testing.T, path string, content []byte) {
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func public(t *testing.T, k nkeys.KeyPair) string { return must[string](t)(k.PublicKey()) }

// account is the one account of an operator.
type account struct {
	t             *testing.T
	operator, key nkeys.KeyPair
	claims        *jwt.AccountClaims
}

func newAccount(t *testing.T) *account {
	a := &account{t: t, operator: must[nkeys.KeyPair](t)(nkeys.CreateOperator()), key: must[nkeys.KeyPair](t)(nkeys.CreateAccount())}
	a.claims = jwt.NewAccountClaims(public(t, a.key))
	return a
}

// conf returns a server's settings.
func (a *account) conf() string {
	text := must[string](a.t)
	return fmt.Sprintf("operator: %q\nresolver: MEMORY\nresolver_preload: { %s: %q }",
		text(jwt.NewOperatorClaims(public(a.t, a.operator)).Encode(a.operator)), a.claims.Subject, text(a.claims.Encode(a.operator)))
}

// push tells a running server of a change to the claims.
func (a *account) push(s *testServer) {
	s.UpdateAccountClaims(must[*server.Account](a.t)(s.LookupAccount(a.claims.Subject)), a.claims)
}

// user returns a new user's name and credentials, which expire at a Unix time unless that is 0.
func (a *account) user(expires int64) (name string, creds []byte) {
	key := must[nkeys.KeyPair](a.t)(nkeys.CreateUser())
	claims := jwt.NewUserClaims(public(a.t, key))
	claims.Expires = expires
	return claims.Subject, must[[]byte](a.t)(jwt.FormatUserConfig(must[string](a.t)(claims.Encode(a.key)), must[[]byte](a.t)(key.Seed())))
}

// newOperator returns a server's settings for one account, and a user's credentials file.
func newOperator(t *testing.T) (conf, credsFile string) {
	a := newAccount(t)
	_, creds := a.user(0)
	return a.conf(), write(t, creds)
}

// newCertificate makes a self-signed certificate for some names, or else for 127.0.0.1.
func newCertificate(t *testing.T, names ...string) (certFile, keyFile string) {
	private := must[*ecdsa.PrivateKey](t)(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: names, NotAfter: time.Now().Add(time.Hour)}
	if names == nil {
		template.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)}
	}
	cert := must[[]byte](t)(x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private))
	key := must[[]byte](t)(x509.MarshalPKCS8PrivateKey(private))
	return write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}
