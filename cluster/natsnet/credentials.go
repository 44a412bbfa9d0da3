package natsnet

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
)

// credentials returns the options that get a client in. It reads each file, so that
// a bad one is an error of its own and not a failure to connect.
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
	if trial.UserJWT != nil {
		// For want of a JWT, nats.go would send the server the seed.
		if jwt, _ := trial.UserJWT(); !strings.HasPrefix(jwt, "eyJ") || strings.ContainsAny(jwt, " \n") {
			return nil, fmt.Errorf("NATS credentials file %s does not begin with a user's JWT; give a seed alone as the NKey file", c.CredentialsFile)
		}
	}
	return options, nil
}
