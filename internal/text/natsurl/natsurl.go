// Package natsurl reads a list of NATS URLs so that no part of a password or token
// can be taken for a host, which would be looked up, dialled and shown.
package natsurl

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Remedy says how to write a URL that [Split] refuses.
const Remedy = "write nats://[user:password@]host[:port], or tls://, ws:// or wss://, with punctuation in a password or token " +
	"percent-encoded (%2C for a comma, %2F for /, %23 for #, %3F for ?, %25 for %, %20 for a space)"

// Split returns the URLs between the commas of list, each with a scheme. At the first
// that is malformed it stops, and returns those before it and false.
func Split(list string) (urls []string, ok bool) {
	var login string // of the URL before
	for text := range strings.SplitSeq(list, ",") {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		bare := !strings.Contains(text, "://")
		if bare {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || !wellFormed(u) {
			return urls, false
		}
		if bare && len(urls) > 0 && u.User != nil && (login == "" || u.User.String() != login) {
			// This may be the rest of a secret with a comma, whose start passed for a host.
			return urls[:len(urls)-1], false
		}
		urls, login = append(urls, text), u.User.String()
	}
	return urls, true
}

func wellFormed(u *url.URL) bool {
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	return slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) &&
		u.Hostname() != "" && (u.Port() == "" || err == nil && port > 0) &&
		!strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") // else a secret's / ? or # has ended the host early
}
