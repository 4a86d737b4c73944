//go:build unix

package egress

import (
	"errors"
	"net"
	"syscall"
)

const canTellSilence = true

// isSilent reports, without waiting, that a connection is open and has nothing to read. If not, a byte may be lost.
func isSilent(conn net.Conn) bool {
	socket, ok := conn.(*net.TCPConn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	var readErr error
	err = raw.Control(func(descriptor uintptr) { _, readErr = syscall.Read(int(descriptor), make([]byte, 1)) })
	return err == nil && errors.Is(readErr, syscall.EAGAIN)
}
