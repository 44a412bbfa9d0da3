//go:build ci && linux

package fleettest

import (
	"testing"

	"github.com/convene-go/convene/internal/testkit/proctest"
)

// convene is the program under test.
var convene string

func TestMain(m *testing.M) { proctest.Main(m, &convene) }
