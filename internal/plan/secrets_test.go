package plan

import (
	"strings"
	"testing"
)

func TestARefusalShowsNoPartOfASecret(t *testing.T) {
	const head = "members: [a, b]\ncommittees: {combinations: 2}\ncommand: x\n"
	for _, cluster := range []string{
		"\n  url: nats://localhost:4711,hush@h",
		"\n  url: nats://hush,hush,hush@h",
		"\n  url: nats://u:p@hush,hush2@h",
		"\n  url: nats://u:4711/hush@h",
		"\n  url: nats://u:4711#hush@h",
		"\n  url: nats://u:4711?hush@h",
		"\n  url: nats://u:hush%@h",
		"\n  url: nats://u:4711 #hush@h",
		"\n  url: [nats://u:4711,hush@h]",
		" {url: nats://u:4711,hush@h}",
		" {url: nats://u:4711,hush,x@h}",
		"\n  url: nats://u:hush: x@h",
		"\n  url: 'nats://u:hush'x@h'",
		"\n  url: \"nats://u:hush\\q@h\"",
		"\n  url: \"nats://u:" + strings.Repeat("hush", 40) + "@h",
		"\n  url: “nats://u:hush@h”",
		"\n  url: !hush@h",
		"\n  url: *hush@h",
		"\n  url:\n    - a\n    - @hush@h",
		"\n  url:\n\t- hush@h",
		"\n  url:nats://u:hush@h",
		"\n  url=hush@h",
		" hush@h",
		" >\n  nats://u:hush@h",
		"\n  servers: [u:hush@h]",
		"\n  servers: u:hush[@h",
		"\n  url: h\n  nkey: SUHUSH" + strings.Repeat("A", 52),
		"\n  url: h\n  credentials: |\n    -----BEGIN NATS USER JWT-----\n    hush",
	} {
		_, err := parse("/plans/plan.yaml", head+"cluster:"+cluster+"\n", nil, origin{}, nil)
		if err == nil || strings.Contains(strings.ToLower(err.Error()), "hush") || strings.Contains(err.Error(), "4711") {
			t.Errorf("%q: %v", cluster, err)
		}
	}
	for text, want := range map[string]string{
		"cluster: {url: 'nats://u:hush@h', leese: 1s}": `"leese"`,
		"cluster: {url: h}\ntimeout: me@noon":          `"me@noon"`,
	} {
		if _, err := parse("/plans/plan.yaml", head+text, nil, origin{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
