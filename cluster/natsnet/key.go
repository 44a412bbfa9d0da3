package natsnet

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"time"
)

const (
	// keyName stands in the certificate in place of any host's name: holding the
	// key is the whole identity. The version lets a later format be told apart.
	keyName    = "v1.convene.invalid"
	keyPreface = "A convene cluster key. Whoever holds this file can join the cluster.\n"
	maxKeySize = 64 << 10
)

// WriteKey makes a new key for [Config.KeyFile] and writes it to path, readable
// by its owner alone. If path exists it is left as it is, and the error wraps
// [os.ErrExist].
//
// The file is PEM: a P-256 private key and a self-signed certificate that never
// expires, which each end of a connection both presents and demands.
func WriteKey(path string) error {
	key, err := newKey()
	if err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(key)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func newKey() ([]byte, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: keyName},
		DNSNames:              []string{keyName},
		NotBefore:             time.Unix(0, 0),                                  // a host's clock may be far off
		NotAfter:              time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC), // "no expiry" in RFC 5280
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "%s%s%s", keyPreface,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})), nil
}

// readKey returns the TLS settings of client and server alike, or nil for no path.
func readKey(path string, log *slog.Logger) (*tls.Config, error) {
	if path == "" {
		return nil, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the key: %w; copy it from another host, or make the first with 'convene keygen'", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxKeySize))
	if err != nil {
		return nil, fmt.Errorf("reading the key: %w", err)
	}
	cert, err := parseKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole key from 'convene keygen' (%w); copy it again, unchanged", path, err)
	}
	if info, err := f.Stat(); err == nil && info.Mode()&0o004 != 0 && runtime.GOOS != "windows" {
		log.Warn("every user of this machine can read the key; chmod 600 it", "file", path)
	}
	pool := x509.NewCertPool()
	pool.AddCert(cert.Leaf)
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{cert},
		ServerName:   keyName,
		RootCAs:      pool,
		ClientCAs:    pool,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}, nil
}

// parseKey forgives what pasting does to a file: indents and other line ends.
func parseKey(text []byte) (tls.Certificate, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return tls.Certificate{}, errors.New("it is binary, or saved as UTF-16")
	}
	var clean []byte
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' || r == '\uFEFF' }) {
		clean = append(append(clean, bytes.TrimSpace(line)...), '\n')
	}
	cert, err := tls.X509KeyPair(clean, clean)
	if err != nil {
		return cert, err
	}
	if cert.Leaf, err = x509.ParseCertificate(cert.Certificate[0]); err != nil {
		return cert, err
	}
	if cert.Leaf.VerifyHostname(keyName) != nil {
		return cert, errors.New("its certificate was made for something else")
	}
	return cert, nil
}
