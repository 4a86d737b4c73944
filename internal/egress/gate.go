package egress

import (
	"context"
	"crypto/x509"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
)

// Gate is a way out for one tool or connection. It is safe for concurrent use.
type Gate struct {
	route    *route
	bindings []Binding
	// holdsSecret recognises the call's secrets in a redirect's target.
	holdsSecret func([]byte) bool
}

// Bound returns a Gate that also keeps to the hosts of these secrets.
func (g *Gate) Bound(bindings ...Binding) *Gate {
	return &Gate{g.route, slices.Concat(g.bindings, bindings), g.holdsSecret}
}

// Watching returns a Gate that follows no redirect to another origin whose URL holds a secret.
func (g *Gate) Watching(holdsSecret func([]byte) bool) *Gate {
	return &Gate{g.route, g.bindings, holdsSecret}
}

// Roots are the certificate authorities to trust; nil means the system's.
func (g *Gate) Roots() *x509.CertPool { return g.route.roots }

// DialContext opens a TCP connection, whatever network is asked for.
// The address must hold the host as it was written, not resolved.
func (g *Gate) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if err := g.checkBindings(host, port); err != nil {
		return nil, err
	}
	return g.route.dial(ctx, network, address)
}

// Listed reports whether --allow-private names the target, by its name or by all its addresses.
func (g *Gate) Listed(ctx context.Context, target *url.URL) bool {
	allow := g.route.guard.Load().allow
	if len(allow) == 0 {
		return false
	}
	if allow.lists(target.Hostname(), netip.AddrPortFrom(netip.Addr{}, portNumber(target))) {
		return true
	}
	addrs, err := resolve(ctx, target)
	return err == nil && !slices.ContainsFunc(addrs, func(addr netip.AddrPort) bool { return !allow.lists("", addr) })
}

// Permits reports why the Gate's secrets may not go to the target's host, whatever its scheme.
func (g *Gate) Permits(target *url.URL) error {
	return g.checkBindings(target.Hostname(), portOf(target))
}

func (g *Gate) checkBindings(host, port string) error {
	for _, binding := range g.bindings {
		if err := binding.check(host, port); err != nil {
			return err
		}
	}
	return nil
}

func portOf(target *url.URL) string {
	switch {
	case target.Port() != "":
		return target.Port()
	case target.Scheme == "https":
		return "443"
	}
	return "80"
}

func portNumber(target *url.URL) uint16 {
	port, _ := strconv.ParseUint(portOf(target), 10, 16) // an impossible port fails when it is dialled
	return uint16(port)
}
