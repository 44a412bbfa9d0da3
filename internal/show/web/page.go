// Package web is the page that shows a plan live, its report, or a trace.
//
// The page is one file that loads nothing. Its scripts, in assets, are plain
// JavaScript with no build step: plan.js and replay.js read the data,
// timeline.js, matrix.js and graph.js draw it, summary.js and details.js word
// it, and app.js ties them together.
package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"io"
	"strings"
	"sync"

	"github.com/convene-go/convene/hypergraph"
	"github.com/convene-go/convene/internal/show/trace"
)

//go:embed assets
var assets embed.FS

// scripts are in the order in which they need each other.
var scripts = []string{
	"text", "patch", "labels", "looks", "surface", "timeline", "pixels", "axis", "matrix", "layout", "graph", "arrangement",
	"source", "metrics", "account", "plan", "replay", "search", "address", "summary", "details", "app",
}

// frame returns the page before and after its data. Its content security policy
// lets the browser run only these very scripts, and fetch only from the page's
// own server.
var frame = sync.OnceValues(func() (before, after string) {
	inline := func(tag, name string) (element, hash string) {
		text := "\n" + asset(name)
		sum := sha256.Sum256([]byte(text))
		return "<" + tag + ">" + text + "</" + tag + ">\n", " 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	style, styleHash := inline("style", "page.css")
	var elements, hashes strings.Builder
	for _, name := range scripts {
		element, hash := inline("script", name+".js")
		elements.WriteString(element)
		hashes.WriteString(hash)
	}
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; connect-src 'self'; style-src" + styleHash + "; script-src" + hashes.String()
	page := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{scripts}}", elements.String()).Replace(asset("page.html"))
	before, after, _ = strings.Cut(page, "{{data}}")
	return before, after
})

func asset(name string) string {
	text, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err)
	}
	// Browsers hash a script after turning its line ends into these.
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// page is the data that the scripts show. They refer to members and committees by index.
type page struct {
	Mode       string      `json:"mode"` // "live", "report" or "replay"
	Title      string      `json:"title"`
	Policy     string      `json:"policy"`
	Shape      string      `json:"shape"` // changes when the graph does
	Members    []string    `json:"members"`
	Committees []committee `json:"committees"`
	Version    string      `json:"version,omitempty"` // of a live page: what it asks for the changes since
	Plan       *planData   `json:"plan,omitempty"`
	Trace      *traceData  `json:"trace,omitempty"`
}

type committee struct {
	Name    string                `json:"name"`
	Members []hypergraph.MemberID `json:"members"`
}

type traceData struct {
	Command string       `json:"command"`
	Unit    string       `json:"unit"`
	Steps   []trace.Step `json:"steps"`
}

func newPage(mode, title, policy string, g *hypergraph.Graph) *page {
	p := &page{
		Mode: mode, Title: title, Policy: policy,
		Members: append([]string{}, g.Members()...), Committees: make([]committee, g.NumCommittees()),
	}
	for c := range hypergraph.CommitteeID(g.NumCommittees()) {
		p.Committees[c] = committee{g.CommitteeName(c), g.MembersOf(c)}
	}
	shape := fnv.New64a()
	fmt.Fprintf(shape, "%q", p.Members)
	_ = json.NewEncoder(shape).Encode(p.Committees) // strings and numbers, to a hash: it cannot fail
	p.Shape = fmt.Sprintf("%x", shape.Sum64())
	return p
}

func (p *page) writeHTML(w io.Writer) error {
	// Marshal escapes "<", so that no text in the data can end its element.
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	before, after := frame()
	_, err = fmt.Fprintf(w, "%s%s%s", before, data, after)
	return err
}
