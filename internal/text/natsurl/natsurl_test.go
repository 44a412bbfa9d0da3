package natsurl

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/convene-go/convene/internal/testkit/seeded"
)

func TestTheUsualListsAreRead(t *testing.T) {
	for list, want := range map[string]string{
		"a, b:1,":                     "nats://a nats://b:1",
		"u:p@a,u:p@b":                 "nats://u:p@a nats://u:p@b",
		"tls://u:p@ss@a,nats://t@b,c": "tls://u:p@ss@a nats://t@b nats://c",
		"wss://u:%2C%2F@[::1]/nats":   "wss://u:%2C%2F@[::1]/nats",
	} {
		if urls, ok := Split(list); !ok || strings.Join(urls, " ") != want {
			t.Errorf("%s: got %q, %v", list, urls, ok)
		}
	}
}

func TestNoPartOfASecretBecomesAHost(t *testing.T) {
	part := rapid.SampledFrom([]string{",", ",", "@", "/", "#", "?", "%", ":", " ", "[", "]", "12", "x", "%2C"})
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom([]string{"nats://u:", "ws://t", "u:", "t"}).Draw(t, "start")
		secret := strings.Join(rapid.SliceOfN(part, 1, 6).Draw(t, "secret"), "")
		urls, ok := Split(start + secret + "@host")
		for _, text := range urls {
			if u, _ := url.Parse(text); ok && u.Host != "host" {
				t.Fatalf("%q would be dialled", u.Host)
			}
		}
	})
}
