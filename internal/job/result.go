package job

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/convene-go/convene/internal/text/phrase"
)

// The limits of $CONVENE_RESULT. They are low because its numbers are sent with every result.
const (
	maxResultBytes = 64 << 10
	maxNumbers     = 64
	maxNameBytes   = 64
)

func resultFile(log string) string { return log + ".result" }

// takeNumbers reads and removes the result file, if there is one.
func (o *Outcome) takeNumbers(path string) {
	if path == "" {
		return
	}
	data, err := readResult(path)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	os.Remove(path)
	if err == nil {
		o.Numbers, err = parseNumbers(data)
	}
	if err != nil {
		o.Warnings = append(o.Warnings, "$CONVENE_RESULT: "+phrase.Printable(err.Error()))
	}
}

func readResult(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it might be a FIFO
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	data, err := io.ReadAll(io.LimitReader(f, maxResultBytes+1))
	if len(data) > maxResultBytes {
		return nil, fmt.Errorf("larger than %d KiB; write only the numbers to it", maxResultBytes>>10)
	}
	return data, err
}

// parseNumbers reads any mixture of flat JSON objects and lines of the forms
// "name=value", "name: value" and "name value". The last value of a name wins.
// It returns all that it understood, and an error about the first thing it did not.
func parseNumbers(data []byte) (map[string]float64, error) {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	p := numberParser{line: 1}
	for text != "" {
		size := strings.IndexByte(text, '\n') + 1
		if size == 0 {
			size = len(text)
		}
		if line := strings.TrimSpace(text[:size]); strings.HasPrefix(line, "{") {
			size = p.object(text)
		} else if line != "" && line[0] != '#' {
			p.pair(line)
		}
		p.line += strings.Count(text[:size], "\n")
		text = text[size:]
	}
	if p.faults > 1 {
		p.err = fmt.Errorf("%w (and %d more)", p.err, p.faults-1)
	}
	return p.numbers, p.err
}

type numberParser struct {
	numbers map[string]float64
	line    int
	faults  int
	err     error
}

func (p *numberParser) fail(problem string) {
	p.faults++
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", p.line, problem)
	}
}

// object reads the JSON object with which text begins, and returns its length.
func (p *numberParser) object(text string) int {
	var object json.RawMessage
	dec := json.NewDecoder(strings.NewReader(text))
	if err := dec.Decode(&object); err != nil {
		p.fail("bad JSON: " + err.Error())
		return len(text)
	}
	// A second pass, over text now known to be valid, keeps the names in order.
	fields := json.NewDecoder(bytes.NewReader(object))
	for _, _ = fields.Token(); fields.More(); {
		key, _ := fields.Token()
		name, _ := key.(string)
		var value json.RawMessage
		_ = fields.Decode(&value)
		p.add(name, string(value))
	}
	return int(dec.InputOffset())
}

func (p *numberParser) pair(line string) {
	line, _, _ = strings.Cut(line, " #")
	for _, separators := range []string{"=", ":", " \t\u00a0"} {
		if i := strings.IndexAny(line, separators); i >= 0 {
			p.add(unquote(line[:i]), strings.TrimLeft(line[i:], separators))
			return
		}
	}
	p.fail(fmt.Sprintf("%.40q is not of the form name=number", line))
}

// add refuses units and commas rather than guess: "9 Gbit/s" and "900 Mbit/s"
// must not be compared as 9 and 900, and "1,234" has two readings.
func (p *numberParser) add(name, value string) {
	value = unquote(value)
	number, err := strconv.ParseFloat(value, 64)
	if strings.EqualFold(value, "-nan") { // as C's printf may write it
		number, err = math.NaN(), nil
	}
	if err == nil && (math.IsNaN(number) || math.IsInf(number, 0)) { // it is kept, since it fails any bound
		p.fail(fmt.Sprintf("%s is %.40q, not a plain number such as 1234.5", name, value))
	}
	_, known := p.numbers[name]
	switch {
	case name == "" || len(name) > maxNameBytes || name != phrase.Printable(name):
		p.fail(fmt.Sprintf("the name %.40q is not 1 to %d bytes of printable text", name, maxNameBytes))
	case err != nil:
		p.fail(fmt.Sprintf("%s is %.40q, not a plain number such as 1234.5", name, value))
	case !known && len(p.numbers) == maxNumbers:
		p.fail(fmt.Sprintf("more than %d names", maxNumbers))
	default:
		if p.numbers == nil {
			p.numbers = map[string]float64{}
		}
		p.numbers[name] = number
	}
}

func unquote(s string) string { return strings.Trim(strings.TrimSpace(s), `"'`) }
