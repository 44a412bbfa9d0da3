package plan

import "errors"

// Error is a mistake in a plan.
type Error struct{}

// Load reads the plan at path, and the files that it takes members and committees from.
func Load(path string) (*Plan, error) { return Parse(path, nil) }

// Parse is like [Load] for a plan whose text is at hand; path need not exist.
func Parse(path string, data []byte) (*Plan, error) { return nil, errors.New("not written yet") }
