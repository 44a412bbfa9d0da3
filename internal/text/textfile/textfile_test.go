package textfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/convene-go/convene/hypergraph"
)

func gzipped(text string) string {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, _ = z.Write([]byte(text))
	z.Close()
	return out.String()
}

func TestEveryEncodingGivesTheSameText(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8":        "é\nb€\n",
		"marks":        "\ufeffé\n\ufeffb€\n",
		"line ends":    "é\r\r\nb€\r\x1a",
		"Windows-1252": "\xe9\r\nb\x80\r\n",
		"UTF-16LE":     "\xff\xfe\xe9\x00\n\x00b\x00\xac\x20\n\x00",
		"UTF-16BE":     "\xfe\xff\x00\xe9\x00\n\x00b\x20\xac\x00\n",
		"UTF-32LE":     "\xff\xfe\x00\x00\xe9\x00\x00\x00\n\x00\x00\x00b\x00\x00\x00\xac\x20\x00\x00\n\x00\x00\x00",
		"gzip":         gzipped("\xe9\n") + gzipped("b\x80\n"),
	} {
		if got, err := Read(iotest.OneByteReader(strings.NewReader(saved)), 100); err != nil || got != "é\nb€\n" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWhatIsNotTextIsRefused(t *testing.T) {
	for saved, cause := range map[string]string{
		"a\x00\n\x00":                       "UTF-16 without",
		"\ufeffa\n\xe9":                     "line 2",
		"PK\x03\x04\x14\x00":                "spreadsheet",
		"\x7fELF\x00\x00\x00":               "binary",
		strings.Repeat("a\n", 300) + "\x00": "line 301",
		"\xff\xfea\x00b":                    "cut short",
		gzipped("a b\nb c\n")[:20]:          "cut short",
		gzipped(gzipped("a")):               "unpack",
	} {
		if _, err := Read(strings.NewReader(saved), 1000); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.20q: got %v, want %q", saved, err, cause)
		}
	}
}

func TestTheLimitIsExact(t *testing.T) {
	text := strings.Repeat("0123456789", 20_000)
	for _, saved := range []string{text, gzipped(text)} {
		if got, err := Read(strings.NewReader(saved), len(text)); err != nil || got != text {
			t.Errorf("at the limit: %v", err)
		}
		if _, err := Read(strings.NewReader(saved), len(text)-1); !errors.Is(err, hypergraph.ErrTooLarge) {
			t.Errorf("over the limit: %v", err)
		}
	}
}

func TestGzipIsMeasuredBeforeItIsKept(t *testing.T) {
	saved := strings.Repeat(gzipped(strings.Repeat("a b\n", 1<<16)), 64)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read(strings.NewReader(saved), 8<<20)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, hypergraph.ErrTooLarge) || used > 1<<20 {
		t.Errorf("got %v after allocating %d bytes", err, used)
	}
}

func TestAFailedReadIsNeverTakenForTheEnd(t *testing.T) {
	if _, err := Read(iotest.TimeoutReader(io.LimitReader(strings.NewReader("a b\n"), 4)), 100); !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %v", err)
	}
	if _, err := ReadFile("absent", 100); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"\xef\xbb\xbfa\r\n\xe9", "\xff\xfea\x00\r\x00", gzipped("a")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, saved string) {
		if text, err := Read(strings.NewReader(saved), 1<<16); err == nil && (!utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00")) {
			t.Errorf("got %q", text)
		}
	})
}
