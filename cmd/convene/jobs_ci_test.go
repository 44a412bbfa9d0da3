//go:build ci && linux

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestCIJobs runs jobs as other users, on full disks and in namespaces, which takes root.
func TestCIJobs(t *testing.T) { testscript.Run(t, scripts(t, "testdata/jobs-ci")) }
