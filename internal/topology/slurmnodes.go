package topology

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/convene-go/convene/internal/text/phrase"
)

var (
	slurmConfMark = regexp.MustCompile(`(?i)^\s*(NodeName|SlurmctldHost|ControlMachine)\s*=`)
	// clusterMark counts only beside an Include, since other tools have clusters and partitions too.
	clusterMark  = regexp.MustCompile(`(?i)^\s*(ClusterName|PartitionName)\s*=`)
	confInclude  = regexp.MustCompile(`(?im)^[ \t]*Include[ \t]+[^\s*]+[ \t]*(#|$)`)
	slurmKey     = regexp.MustCompile(`^\s*\w+\s*[-+*/]?=`)
	scontrolMark = regexp.MustCompile(`^\s*(NodeName=.*\s)?CPUAlloc=\d+ .*CPUTot=`)
	scontrolHost = regexp.MustCompile(`^\s*(?:NodeName=.*?\s)?NodeAddr=\S+ NodeHostName=(\S+)`)
)

// nodeReader reads the nodes of slurm.conf, or of "scontrol show nodes".
type nodeReader struct {
	*nodeSet
	parser       slurmParser
	begun        bool
	nodes, hosts []string // the first few whose names differ
	renamed      int
}

func slurmConfHosts(f File) (*Listing, error) {
	if !f.hasSetting(slurmConfMark) && (!f.hasSetting(clusterMark) || !confInclude.MatchString(f.head())) {
		return nil, nil
	}
	r := &nodeReader{nodeSet: newNodeSet()}
	r.parser = slurmParser{visit: r.readConfLine, remedy: sinfoRemedy}
	if err := r.parser.parse(f); err != nil {
		return nil, err
	}
	return r.finish()
}

func (r *nodeReader) readConfLine(number int, line string) error {
	if name, is := included(line); is {
		return fmt.Errorf("the included file %.256q is not read from a stream; give the path of slurm.conf, or %s", name, sinfoRemedy)
	}
	if !slurmKey.MatchString(line) {
		return r.other(number, line)
	}
	r.begun = true
	settings, err := slurmSettings(line)
	find := func(key string, from int) int {
		return slices.IndexFunc(settings[min(from, len(settings)):], func(s slurmPair) bool { return strings.EqualFold(s.key, key) })
	}
	if find("ClusterName", 0) == 0 {
		r.parser.cluster = settings[0].value
	}
	switch key, _, _ := strings.Cut(line, "="); {
	case find("NodeName", 1) >= 0:
		return errors.New(`NodeName does not begin its line; give it one of its own, with no \ at the end of the line above`)
	case !strings.EqualFold(strings.TrimSpace(key), "NodeName"):
		return nil
	case err != nil, strings.EqualFold(settings[0].value, "DEFAULT"):
		return err
	case strings.Contains(settings[0].value, "="):
		return errors.New("NodeName has no value; write it as in NodeName=n[1-4]")
	}
	if _, err := r.add(settings[0].value); err != nil {
		return err
	}
	if i := find("NodeHostname", 0); i >= 0 {
		return r.compare(settings[0].value, settings[i].value)
	}
	return nil
}

func scontrolHosts(f File) (*Listing, error) {
	if !strings.Contains(f.head(), "NodeName=") || !f.hasSetting(scontrolMark) {
		return nil, nil
	}
	r := &nodeReader{nodeSet: newNodeSet()}
	node := ""
	for number, line := range numberedLines(f.Text) {
		var err error
		switch rest, isNode := strings.CutPrefix(strings.TrimSpace(line), "NodeName="); {
		case isNode:
			node, _, _ = strings.Cut(rest, " ")
			r.begun = true
			_, err = r.add(node)
		case !isComment(line) && line[0] != ' ' && !slurmKey.MatchString(line): // a reason goes on in indented lines
			err = r.other(number, line)
		}
		if err == nil && strings.Contains(line, " NodeHostName=") {
			if match := scontrolHost.FindStringSubmatch(line); match != nil {
				err = r.compare(node, match[1])
			}
		}
		if err != nil {
			return nil, onLine(number, err)
		}
	}
	return r.finish()
}

// other passes over a line that is no setting if it is at the top, and else refuses it.
func (r *nodeReader) other(number int, line string) error {
	if r.begun || r.parser.files > 0 {
		return fmt.Errorf("%.64q is not KEY=VALUE; remove it, or put # before it", strings.TrimSpace(line))
	}
	return r.title(number, line)
}

// compare counts the nodes whose hosts have other names. One host may serve all of a line's nodes.
func (r *nodeReader) compare(nodeNames, hostNames string) error {
	if nodeNames == hostNames {
		return nil
	}
	nodes, err := r.expand(nodeNames)
	if err != nil {
		return err
	}
	hosts, err := r.expand(hostNames)
	if err != nil {
		return err
	}
	for i := 0; i < len(nodes) && len(hosts) > 0; i++ {
		host := hosts[min(i, len(hosts)-1)]
		if host == nodes[i] {
			continue
		}
		if err := checkName(host); err != nil {
			return err
		}
		r.renamed++
		if len(r.nodes) < 5 {
			r.nodes, r.hosts = append(r.nodes, phrase.Printable(nodes[i])), append(r.hosts, phrase.Printable(host))
		}
	}
	return nil
}

func (r *nodeReader) finish() (*Listing, error) {
	if r.renamed > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("NodeHostname differs for %s: the hosts are %s; to reach them by those names, use the plan's key hosts",
			phrase.SomeOf(r.nodes, r.renamed), phrase.SomeOf(r.hosts, r.renamed)))
	}
	return r.listing("no NodeName line names one, so " + sinfoRemedy)
}
