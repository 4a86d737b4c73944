//go:build long

package code

import "testing"

func TestCodeOnTwoNodesThatAreKilledOften(t *testing.T) { killNodesUnderCode(t, 30) }
