package topology

import (
	"errors"
	"fmt"
	"slices"
)

// ansibleGroup is a group of an inventory. It may be mentioned before it is declared.
type ansibleGroup struct {
	name     string
	line     int // of its first mention
	hosts    []string
	children []ansibleLink

	declared          bool
	checking, checked bool
	inhabited         bool // it or a group below it has a host; set by check
	gathered          bool // hosts has those of the children too
}

type ansibleLink struct {
	*ansibleGroup
	at int // the line under [GROUP:children]
}

func (g *ansibleGroup) isImplicit() bool { return g.name == "all" || g.name == "ungrouped" }

func (g *ansibleGroup) isSet() bool { return g.inhabited && !g.isImplicit() }

func (v *ansibleInventory) group(name string, line int) *ansibleGroup {
	g := v.byName[name]
	if g == nil {
		g = &ansibleGroup{name: name, line: line}
		v.byName[name], v.groups = g, append(v.groups, g)
	}
	return g
}

func (v *ansibleInventory) addChild(parent *ansibleGroup, number int, line string) error {
	m := ansibleChild.FindStringSubmatch(line)
	if m == nil {
		return fmt.Errorf("%.64q is not a group's name; under [GROUP:children], write one group on each line", line)
	}
	child := v.group(m[1], number)
	if child.isImplicit() && parent.name != "all" {
		return fmt.Errorf("the implicit group %q cannot be a child; name the groups that you mean", child.name)
	}
	parent.children = append(parent.children, ansibleLink{child, number})
	return v.limits.charge(1, len(child.name))
}

// check looks for undeclared groups and for cycles, and visits each group once.
func (g *ansibleGroup) check() error {
	if g.checked {
		return nil
	}
	if !g.declared && !g.isImplicit() {
		return onLine(g.line, fmt.Errorf("the group %.64q has no section [GROUP] or [GROUP:children]; add one, or correct the name", g.name))
	}
	g.checking, g.inhabited = true, len(g.hosts) > 0
	for _, child := range g.children {
		if child.checking {
			return onLine(child.at, fmt.Errorf("this makes the group %.64q a child of itself; remove a line of the loop", child.name))
		}
		if err := child.check(); err != nil {
			return err
		}
		g.inhabited = g.inhabited || child.inhabited
	}
	g.checking, g.checked = false, true
	return nil
}

// gather charges each host that goes up to a parent, since a short file may have many parents.
func (g *ansibleGroup) gather(limits *collector) error {
	if g.gathered {
		return nil
	}
	for _, child := range g.children {
		if err := child.gather(limits); err != nil {
			return err
		}
		for _, host := range child.hosts {
			if err := limits.charge(1, len(host)); err != nil {
				return onLine(child.at, err)
			}
		}
		g.hosts = append(g.hosts, child.hosts...)
	}
	slices.Sort(g.hosts)
	g.hosts, g.gathered = slices.Compact(g.hosts), true
	return nil
}

func (c *collector) readAnsible(text, kind string) error {
	inventory, err := parseAnsible(text, c)
	if err != nil {
		return err
	}
	if kind == Host {
		return errors.New("this is an Ansible inventory, which does not say which members a host has; name it under groups")
	}
	for _, g := range inventory.groups {
		if !g.isSet() {
			continue
		}
		if err := g.gather(c); err != nil {
			return err
		}
		c.members[g.name] = g.hosts
	}
	if len(c.members) == 0 {
		return errors.New("no group of this Ansible inventory has a host, but for all and ungrouped; write a line such as [rack1] above each group's hosts")
	}
	return nil
}
