//go:build !unix

package egress

import "net"

const canTellSilence = false

func isSilent(net.Conn) bool { return false }
