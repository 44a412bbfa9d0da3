// Package fleet is what members tell each other outside meetings: results,
// presence and controls.
//
// A [Fleet] is the view from inside one process, "convene run" or an agent. It
// records attempts in the journal, and folds them with retries, schedule, pauses
// and absences into one [Standing] per committee. A [Client] is the view from
// outside, for status, report and the controls.
//
// # How journals agree
//
// Everything shared merges in any order. A record is written by one member and
// only ever gains detail; of two notes the greater version stands; a standing is
// computed from those, and a success outranks all else. Starting over raises a
// member's epoch, which voids the earlier records of its committees wherever
// they are kept.
//
// An agent keeps a link, a reliable stream over the lossy transport, to each
// agent with which it shares a committee, and to each keeper: an agent that keeps
// everybody's results. A new link begins with all that concerns the other side,
// and no committee is ready until that has arrived from each of its members.
// After that a link carries only changes, and probes while work waits.
package fleet
