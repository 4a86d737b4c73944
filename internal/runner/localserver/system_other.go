//go:build unix && !linux

package localserver

import (
	"errors"
	"os"
)

func executable() (string, error) { return os.Executable() }

func confine(*access) error { return errors.New("that needs Linux") }

// The keeper here knows a program's children only as its process group, and cannot measure them.

func preferForKilling()     {}
func adoptOrphans() error   { return nil }
func descendants(int) []int { return nil }
func memoryOf([]int) int64  { return 0 }
