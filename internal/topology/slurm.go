package topology

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/convene-go/convene/internal/text/hostrange"
)

const slurmRemedy = "use the command 'scontrol show topology' in its place"

var (
	switchMark  = regexp.MustCompile(`(?im)^[ \t]*(?:Switch|Block)Name[ \t]*=`)
	includeMark = regexp.MustCompile(`(?im)^[ \t]*Include[ \t]+/`)
)

func (c *collector) readSlurm(text, kind string) error {
	if kind == Host {
		return errors.New("this is Slurm's topology, which does not say which members a host has; name it under groups")
	}
	return c.readSwitches(File{Text: text})
}

func (c *collector) readSwitches(f File) error {
	parser := slurmParser{visit: c.readSwitch, remedy: slurmRemedy}
	if err := parser.parse(f); err != nil {
		return err
	}
	if len(c.members) == 0 {
		return errors.New("no switch or block has Nodes; give the whole topology")
	}
	return nil
}

func (c *collector) readSwitch(_ int, line string) error {
	if _, is := included(line); is {
		return errors.New("an included file is not read; " + slurmRemedy)
	}
	list, err := slurmSettings(line)
	settings := map[string]string{}
	for _, s := range list {
		key := strings.ToLower(s.key)
		if _, twice := settings[key]; twice {
			return fmt.Errorf("%.32s is given twice; give each switch or block one line", s.key)
		}
		settings[key] = s.value
	}
	if err != nil {
		return err
	}
	nodes := hostrange.Split(settings["nodes"])
	switch {
	case settings["blockname"] != "":
		return c.add(settings["blockname"], nodes...)
	case settings["switches"] != "", settings["aggregatedblock"] != "": // scontrol lists the nodes below these too
		return nil
	case settings["switchname"] != "" && len(nodes) > 0:
		return c.add(settings["switchname"], nodes...)
	case settings["switchname"] != "" && settings["level"] == "": // scontrol leaves out nodes that Slurm lacks
		return fmt.Errorf("switch %.64q has neither Nodes nor Switches; add one, or end the line with \\ if it goes on", settings["switchname"])
	case len(nodes) > 0:
		return errors.New("these Nodes have no SwitchName or BlockName; add one, or end the line above with \\")
	}
	return nil // such as BlockSizes
}
