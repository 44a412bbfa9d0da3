package via

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed" // for the script
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/convene-go/convene/internal/job"
)

//go:embed bootstrap.sh
var bootstrap string

// A build is this very program, as hosts get it.
type build struct {
	script string
	packed func() ([]byte, error)
}

func thisBuild() (*build, error) {
	path, err := job.Executable()
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	if err := copyFile(sum, path); err != nil {
		return nil, fmt.Errorf("cannot read this program, to send it to the hosts: %w", err)
	}
	digest := hex.EncodeToString(sum.Sum(nil))
	return &build{
		script: fmt.Sprintf("{\nname=%s%s digest=%s argument=%s\n%s}\n", programPrefix, digest[:32], digest, relayArg, bootstrap),
		packed: sync.OnceValues(func() ([]byte, error) {
			var packed bytes.Buffer
			w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
			if err := copyFile(w, path); err != nil {
				return nil, err
			}
			err := w.Close()
			return packed.Bytes(), err
		}),
	}, nil
}

func copyFile(to io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(to, f)
	return err
}

// A failure is why a host could not be reached.
type failure struct {
	text string
	// lasting says that trying again will not help until somebody has mended it.
	lasting bool
}

func (f *failure) Error() string { return f.text }

// install turns the shell at the other end of c into a relay. It calls answered when the host
// first does, and upload around the sending of the program.
func (b *build) install(c *connection, g *greeting, answered func(), upload func(send func())) *failure {
	// A write fails only if the command has ended, and then reading tells why.
	_, _ = io.WriteString(c, b.script)
	for starting := false; ; {
		word, detail, err := c.hear()
		if err != nil {
			return diagnose(c.Why(), starting)
		}
		switch word {
		case "system":
			answered()
			if here := runtime.GOOS + "/" + runtime.GOARCH; platform(detail) != here {
				return &failure{fmt.Sprintf("it is %s, and this convene is built for %s; start convene on a machine of the host's kind, or use agents", detail, here), true}
			}
		case "upload":
			c.watchdog.Stop()
			upload(func() {
				var packed []byte
				packed, err = b.packed()
				c.watchdog.Reset(patience)
				if err == nil {
					fmt.Fprintln(c, len(packed))
					_, _ = c.Write(packed)
				}
			})
			if err != nil {
				return &failure{text: "cannot read this program: " + err.Error()}
			}
		case "starting":
			starting = true
		case "started":
			starting = false
			_ = gob.NewEncoder(c).Encode(g)
		case "ready":
			return nil
		case "failed":
			return refusal(detail)
		}
	}
}

// platform turns what "uname -sm" prints into Go's words for it.
func platform(uname string) string {
	return strings.NewReplacer(" ", "/", "x86_64", "amd64", "aarch64", "arm64", "i686", "386", "armv7l", "arm", "armv6l", "arm", "loongarch64", "loong64").
		Replace(strings.ToLower(uname))
}

// refusal words what the script or the relay has said of its failure.
func refusal(said string) *failure {
	const elsewhere = "set XDG_CACHE_HOME on the host to another folder"
	word, detail, _ := strings.Cut(said, " ")
	switch word {
	case "terminal":
		return &failure{"via gives the shell a terminal, which garbles data; remove its -t", true}
	case "lacks":
		return &failure{"it lacks " + detail + ", which is needed to receive convene; install it", true}
	case "noexec":
		return &failure{"programs cannot run in " + detail + ", which is mounted noexec; " + elsewhere, true}
	case "unwritable":
		return &failure{"cannot store convene in " + detail + "; make room, or " + elsewhere, true}
	case "damaged":
		return &failure{text: "the copy of convene in " + detail + " arrived damaged"}
	}
	return &failure{text: said}
}

// diagnose adds a remedy to the last words of a command that has ended.
func diagnose(why string, starting bool) *failure {
	for _, known := range []struct{ sign, remedy string }{
		{"Host key verification failed", "its key is unknown or has changed: check it, and connect once with ssh"},
		{"Permission denied (", "convene cannot type a password or passphrase: use a key, with ssh-agent if it is locked"},
		{"Name or service not known", "check the name, or give the member a host under 'hosts'"},
		{"Requested node configuration is not available", "is it a node of this allocation?"},
		{"GLIBC_", "use a released convene, or build it with CGO_ENABLED=0"},
	} {
		if strings.Contains(why, known.sign) {
			return &failure{strings.TrimSuffix(why, ".") + "; " + known.remedy, true}
		}
	}
	if starting {
		return &failure{text: "convene does not start there: " + why}
	}
	return &failure{text: why}
}
