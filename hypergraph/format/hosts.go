package format

import (
	"errors"

	"github.com/convene-go/convene/internal/topology"
)

// readHosts reads the text if it is a host file, which it must be if r.Format says so.
func (r *reader) readHosts() (known bool, err error) {
	listing, err := topology.Hosts(topology.File{
		Text: r.text, Path: r.path, OfHosts: r.Format == Hosts, Header: r.Header == WithHeader, NoHeader: r.Header == WithoutHeader,
	})
	if bad, ok := errors.AsType[*topology.LineError](err); ok {
		return true, &Error{Line: bad.Line, Err: bad.Err}
	} else if err != nil {
		return true, r.errorAt(0, "%w", err)
	} else if listing == nil {
		return false, nil
	}
	r.Format, r.hosts = Hosts, listing.Hosts
	r.notes.addAll(listing.Notes...)
	r.warnings.addAll(listing.Warnings...)
	for _, name := range r.hosts {
		if err := r.addMember(0, name); err != nil {
			return true, err
		}
	}
	return true, nil
}
