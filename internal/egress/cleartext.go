package egress

import (
	"crypto/tls"
	"errors"
	"net"

	"code.dny.dev/ssrf"
)

// ErrClearText refuses to send a database's login and rows over the internet unencrypted.
var ErrClearText = errors.New("the server has a public address and offers no TLS; " +
	"switch TLS on there, or accept clear text with sslmode=disable in the URL")

// IsPublic reports whether traffic to a peer may cross the internet.
func IsPublic(peer net.Addr) bool {
	tcp, ok := peer.(*net.TCPAddr)
	return ok && ssrf.New().SafeAddr(tcp.AddrPort().Addr().Unmap()) == nil
}

// RefusePublicClearText returns ErrClearText for a connection to a public address that is not encrypted.
func RefusePublicClearText(conn net.Conn) error {
	if _, encrypted := conn.(*tls.Conn); !encrypted && IsPublic(conn.RemoteAddr()) {
		return ErrClearText
	}
	return nil
}
