package engine

import (
	"crypto/tls"
	"errors"
	"net"
	"testing"

	"github.com/errand-run/errand/internal/egress"
)

// peer is a connection that was never dialled, and only names its address.
type peer struct {
	net.Conn
	address *net.TCPAddr
}

func (p peer) RemoteAddr() net.Addr { return p.address }

func TestAPublicAddressGetsClearTextOnlyIfTheURLSaysSo(t *testing.T) {
	public := peer{address: &net.TCPAddr{IP: net.IPv4(93, 184, 215, 14)}}
	private := peer{address: &net.TCPAddr{IP: net.IPv4(10, 0, 0, 7)}}
	for query, want := range map[string]struct{ public, private bool }{
		"":                     {false, true},
		"?sslverifycert=false": {false, true},
		"?sslmode=prefer":      {true, true},
		"?sslmode=disable":     {true, true},
		"?ssl=false":           {true, true},
		"?sslmode=require":     {false, false},
	} {
		server, err := ParseServer("postgres://app@db.example/main"+query, "5432")
		if err != nil {
			t.Fatal(err)
		}
		if server.AllowsClearText(public.address) != want.public ||
			server.AllowsClearText(private.address) != want.private {
			t.Errorf("%q: want clear text allowed as in %+v", query, want)
		}
	}
	if err := egress.RefusePublicClearText(public); !errors.Is(err, egress.ErrClearText) {
		t.Errorf("clear text to a public address gave %v", err)
	}
	for _, allowed := range []net.Conn{private, tls.Client(public, nil)} {
		if err := egress.RefusePublicClearText(allowed); err != nil {
			t.Error(err)
		}
	}
}
