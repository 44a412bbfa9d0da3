// Package plan reads a plan file: which committees there are, what runs when one
// meets, when, and on which hosts.
//
// [Load] returns a [Plan] that is ready to use, or an [Error] with the file, line,
// cause and remedy. docs/plan.md describes the keys, and schema.json tells editors.
package plan

import (
	"time"

	"github.com/convene-go/convene"
	"github.com/convene-go/convene/hypergraph"
)

// Plan is a validated plan, with defaults applied and every path absolute.
// Nobody changes it once it is in use, so goroutines may share it.
type Plan struct {
	Path     string   // the plan's file
	Dir      string   // its folder, in which commands run
	StateDir string   // the default for logs and progress: Dir/.convene/NAME
	Warnings []string // what is allowed but looks wrong, as lines to print

	Name   string            // any printable text: see FileName
	Graph  *hypergraph.Graph // at least one committee; no member's name has a comma
	Policy convene.Policy

	// A plan has either Command and RunOn, or Roles. RoleAt covers both.
	Command Command
	RunOn   RunOn
	Roles   []Role

	Timeout    time.Duration // for one attempt; 0 is no limit
	Retries    int           // further attempts after a failed one
	Backoff    time.Duration // the pause before each of them
	OnDoubt    OnDoubt
	Cleanup    Command       // runs after a stopped job, before its member is free; may be nil
	StopWithin time.Duration // for stopping a job, Cleanup included

	KeepLeftovers bool  // the processes that a successful job leaves behind live on
	MaxLog        int64 // the size at which a log loses its oldest part; 0 is no limit

	// Via is how "convene run" reaches a member's host: [ViaSSH], [ViaSrun], or a command
	// whose input and output lead to a shell there. If it is nil, jobs run on this machine.
	Via Command
	// Files go to each host with Via. They are clean relative paths within Dir.
	Files []string

	Schedule Schedule
	// MaxProcesses bounds the commands that run at once in one run or agent.
	// It is never less than one meeting needs.
	MaxProcesses int
	Metrics      string // the address that serves Prometheus metrics; empty for none

	// Hosts gives the members that each host serves; all are in Graph, and none
	// has two hosts. See HostOf for the members that it leaves out.
	Hosts   map[string][]string
	Cluster Cluster

	priorities []int32           // per committee; nil if all are 0
	hostOf     map[string]string // Hosts, inverted
	hashes     hashes
	source     source
}

// source is what a plan was made from, for [Plan.Store].
type source struct {
	text          string
	inputs        inputs
	externalGraph bool // the text alone does not give the graph
	arranged      bool // it is all combinations or permutations, which have no attributes
}

// Command is a program and its arguments, to run as they are in [Plan.Dir].
// A string in the plan has become {"sh", "-c", string}.
type Command []string

// The ways to a host that convene knows by name. [Plan.Via] is then that one word.
const (
	ViaSSH  = "ssh"
	ViaSrun = "srun"
)

// RunOn says which of a committee's members run the plan's command.
type RunOn string

// The values of RunOn.
const (
	RunOnAll     RunOn = "all" // the default, and the value in a plan with roles
	RunOnFirst   RunOn = "first"
	RunOnElected RunOn = "elected"
)

// OnDoubt says what follows an attempt whose outcome nobody knows.
type OnDoubt string

// The values of OnDoubt.
const (
	OnDoubtRerun OnDoubt = "rerun" // the default: again, without using up a retry
	OnDoubtFail  OnDoubt = "fail"  // the committee has failed, whatever retries are left
)

// Role is what the member at one position of a committee does.
type Role struct {
	Name    string
	Command Command // nil if the member is only kept busy
	// Stage counts from 0 without gaps. A role starts once all those of earlier
	// stages are ready: their probe has passed or, without one, they have started.
	Stage int
	// Ready, if not nil, runs beside Command again and again until it exits 0.
	// The attempt fails if that takes longer than ReadyWithin.
	Ready       Command
	ReadyWithin time.Duration
	// Server marks a command that is stopped once the commands of all other roles
	// have ended, which is no failure. Some role with a command is not a server.
	Server bool
}

// Cluster says how agents reach each other. At most one of Servers and URL is set.
type Cluster struct {
	Servers []string // host:port of the servers that agents embed
	Key     string   // the file from "convene keygen"; may be empty, or not exist yet

	URL string // an existing NATS cluster: comma-separated URLs, which may hold a password
	// The files that go with URL; each may be empty.
	Credentials, NKey, TLSCA, TLSCert, TLSKey string

	Lease       time.Duration // the silence after which a partner is suspected
	AbsentAfter time.Duration // when an absent member's committees are skipped; 0 is never
}

// Given reports whether the plan says how agents reach each other.
func (c Cluster) Given() bool { return len(c.Servers) > 0 || c.URL != "" }

// RoleAt returns what the member at a position of any committee does, counting
// from 0. The last role takes all further positions. In a plan without roles the
// role has no name, and has the plan's command unless RunOn is [RunOnFirst] and
// the position is not 0; under [RunOnElected] only the winner may run it.
func (p *Plan) RoleAt(position int) Role {
	switch {
	case len(p.Roles) > 0:
		return p.Roles[min(position, len(p.Roles)-1)]
	case p.RunOn == RunOnFirst && position > 0:
		return Role{}
	}
	return Role{Command: p.Command}
}

// Priority returns the priority of committee c: higher goes first, 0 is the default.
func (p *Plan) Priority(c hypergraph.CommitteeID) int {
	if p.priorities == nil {
		return 0
	}
	return int(p.priorities[c])
}

// HostOf returns the host that serves a member: the one that Hosts gives, or else
// the host whose name or address is the member's own name.
func (p *Plan) HostOf(member string) string {
	if host, ok := p.hostOf[member]; ok {
		return host
	}
	return member
}
