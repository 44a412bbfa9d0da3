package plan

import (
	"maps"
	"regexp"
	"slices"

	"github.com/convene-go/convene/hypergraph"
)

// reference matches, in a shell's syntax, the use of a variable without a default.
var reference = regexp.MustCompile(`\$(CONVENE_\w+)|\$\{(CONVENE_\w+)\}`)

// noteVariables keeps, for checkVariables, the variables that command v uses.
func (v value) noteVariables(argv Command) {
	for i, word := range argv {
		for _, match := range reference.FindAllStringSubmatch(word, -1) {
			if match[0] == word && i > 0 && argv[i-1] != "-c" {
				v.warn("%s is passed as it is, since a list runs without a shell; write the command as a string", clip(word))
				return
			}
			v.variables[match[1]+match[2]] = v
		}
	}
}

// checkVariables warns of a variable that no committee sets: the shell would
// take it as empty, and the job might well succeed.
func (r *reader) checkVariables(g *hypergraph.Graph) {
	const most = 10
	set := map[string]bool{}
	note := func(name string) {
		set[name] = true
		delete(r.variables, name)
	}
	for _, name := range ownVariables {
		note("CONVENE_" + name)
	}
	for c := 0; c < g.NumCommittees() && len(r.variables) > 0; c++ {
		for attribute := range g.Committee(hypergraph.CommitteeID(c)).Attrs {
			note(variable(attribute))
		}
	}
	unset, known := slices.Sorted(maps.Keys(r.variables)), slices.Sorted(maps.Keys(set))
	for _, name := range unset[:min(len(unset), most)] {
		r.variables[name].warn("convene does not set %s; %s", clip(name), suggest(name, known, "give it to the committees as an attribute, or write a default, as in ${NAME:-}"))
	}
}
