package plan

import (
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/width"

	"github.com/convene-go/convene/hypergraph"
)

const viaRemedy = `write ssh, srun, or a command that leads to a shell on the host, such as 'kubectl exec -i "$CONVENE_HOST" -- sh'`

// viaSynonyms maps what people call a way to the hosts to our word for it.
var viaSynonyms = map[string]string{"slurm": ViaSrun, "sbatch": ViaSrun, "salloc": ViaSrun, "openssh": ViaSSH}

// connectors must be told the host in an argument. Any other program may be a
// wrapper that reads CONVENE_HOST itself.
var connectors = map[string]string{
	"ssh":     `write plain ssh and put its options in ~/.ssh/config, or end the command with "$CONVENE_HOST" sh`,
	"srun":    `write plain srun, which takes its options from SLURM_ variables, or add --nodelist="$CONVENE_HOST" sh`,
	"kubectl": `write 'kubectl exec -i "$CONVENE_HOST" -- sh'`,
	"docker":  `write 'docker exec -i "$CONVENE_HOST" sh'`,
}

// readVia returns nil if v is absent.
func readVia(v value) Command {
	via := v.command()
	if !v.given() {
		return nil
	}
	words := []string(via)
	if v.is(yaml.ScalarNode) {
		words = strings.Fields(v.node.Value)
	}
	if len(words) == 1 {
		word := strings.ToLower(width.Fold.String(words[0]))
		if word == ViaSSH || word == ViaSrun {
			return Command{word}
		}
		if remedy := viaSlip(word); remedy != "" {
			v.fail(remedy, "%q is not a way to a host", clip(words[0]))
		}
	}
	remedy, connects := connectors[filepath.Base(words[0])]
	wrapper := strings.Contains(words[0], "/") && !filepath.IsAbs(words[0])
	switch uses := strings.Contains(strings.Join(words, " "), "CONVENE_HOST"); {
	case !connects || wrapper:
	case uses && v.is(yaml.SequenceNode):
		v.fail("write the command as a string", "a list runs without a shell, so $CONVENE_HOST would be passed as it is")
	case !uses:
		v.fail(remedy, "the command never uses $CONVENE_HOST, so it would not lead to each member's host")
	}
	return via
}

// viaSlip returns the remedy if a word is a slip, and not the name of a program.
func viaSlip(word string) string {
	switch {
	case viaSynonyms[word] != "":
		return `did you mean "` + viaSynonyms[word] + `"?`
	case slices.Contains([]string{"local", "localhost", "none", "no", "off", "false", "yes", "true"}, word):
		return "leave it out to run on this machine, or " + viaRemedy
	case word == "sh" || strings.Contains(word, "/"):
		return ""
	}
	if remedy := suggest(word, []string{ViaSSH, ViaSrun}, ""); remedy != "" {
		return remedy + " For a program of that name, write its path"
	}
	return ""
}

// readFiles does not look for them: status must work once they are gone.
func readFiles(v value) (files []string) {
	for _, item := range v.items() {
		typed := item.word()
		if strings.HasPrefix(typed, "~/") || !filepath.IsLocal(typed) {
			item.fail("copy it into that folder, and write its path from there", "%q is not a relative path within the plan's folder", clip(typed))
		}
		if file := filepath.Clean(typed); !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	if v.given() && files == nil {
		v.fail("name a file or folder, or remove the key", "the list is empty")
	}
	return files
}

var (
	// Neither part may begin with "-", which would make it an option.
	login       = regexp.MustCompile(`^\w[\w.@-]*@`)
	plainHost   = regexp.MustCompile(`^\w[\w.-]*$`)
	plainNumber = regexp.MustCompile(`^\d+$`)
)

// checkReach refuses a host that ssh or srun could not be given.
func (p *Plan) checkReach(via value) {
	if len(p.Via) != 1 || p.Via[0] != ViaSSH && p.Via[0] != ViaSrun {
		return
	}
	for m := range hypergraph.MemberID(p.Graph.NumMembers()) {
		member := p.Graph.MemberName(m)
		host, placed := p.HostOf(member), p.hostOf[member] != ""
		switch {
		case len(p.Graph.CommitteesOf(m)) == 0:
		case placed && !isHost(host, p.Via[0]):
			via.fail("correct it under hosts", "%q, the host of member %q, is no host name or address that %s takes", clip(host), clip(member), p.Via[0])
			return
		case !placed && (!isHost(host, p.Via[0]) || plainNumber.MatchString(host)): // to ssh, disk 0 would be this machine
			via.fail("say where it is under hosts, as in 'hosts: {node01: [MEMBER]}'", "member %q is no host name or address that %s takes", clip(member), p.Via[0])
			return
		}
	}
}

func isHost(host, via string) bool {
	if via == ViaSSH {
		host = login.ReplaceAllString(host, "")
		if _, err := netip.ParseAddr(host); err == nil {
			return hostName.MatchString(host) // a zone may be any text
		}
	}
	return plainHost.MatchString(host)
}

// ViaHosts returns the hosts of the members that are in a committee, sorted, each once.
func (p *Plan) ViaHosts() []string {
	var hosts []string
	for m := range hypergraph.MemberID(p.Graph.NumMembers()) {
		if len(p.Graph.CommitteesOf(m)) > 0 {
			hosts = append(hosts, p.HostOf(p.Graph.MemberName(m)))
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
