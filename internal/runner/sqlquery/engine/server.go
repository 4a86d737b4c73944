package engine

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/errand-run/errand/internal/egress"
)

// Server is a database server and a login. Errand reads the URL itself: given
// to a driver, it could name a local file or socket, or leave gaps for the environment to fill.
type Server struct {
	Host, Port     string
	Database       string
	User, Password string
	// Options are the URL's remaining parameters, by the names that the engine asked for.
	Options map[string]string

	Gate *egress.Gate
	// CA, if set, replaces the gate's certificate authorities.
	CA              *x509.CertPool
	AllowPrivileged bool
	MaxConnections  int32

	tlsMode tlsMode
}

type tlsMode int

const (
	// tlsUnstated is tlsRequire on a public address, and tlsPrefer on a private one.
	tlsUnstated tlsMode = iota
	tlsPrefer
	tlsDisable
	tlsRequire
	tlsVerifyCA
	tlsVerifyFull
)

// ParseServer reads a URL. Parameters other than the engine's options and those for TLS
// are refused, unless they are known to tune only some other client. No error quotes a value.
func ParseServer(rawURL, defaultPort string, options ...string) (*Server, error) {
	parsed, err := url.Parse(rawURL)
	if err != nil || strings.Contains(rawURL, "#") || strings.Contains(parsed.EscapedPath(), "@") {
		return nil, errors.New("is not of the form scheme://user:password@host:port/database with one host; percent-encode any of / ? # % or a space in the password")
	}
	params, err := url.ParseQuery(parsed.RawQuery)
	if err != nil || parsed.User == nil && !params.Has("user") {
		return nil, errors.New("needs a user before the host, and parameters of the form ?name=value&name=value; percent-encode any of / ? # % or a space in the password")
	}
	server := &Server{
		Host: strings.ToLower(parsed.Hostname()), Port: cmp.Or(parsed.Port(), defaultPort),
		Database: strings.TrimPrefix(parsed.Path, "/"), User: parsed.User.Username(), Options: map[string]string{},
	}
	server.Password, _ = parsed.User.Password()
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if err := server.setParam(name, params[name][len(params[name])-1], options); err != nil {
			return nil, err
		}
	}
	switch port, err := strconv.ParseUint(server.Port, 10, 16); {
	case server.Host == "" || strings.ContainsAny(server.Host, `,/\`):
		return nil, errors.New("must name one host; a list of hosts or a socket is not supported")
	case err != nil || port == 0:
		return nil, errors.New("has a port outside 1 to 65535")
	case server.User == "":
		return nil, errors.New("needs a user before the host")
	case strings.ContainsRune(fmt.Sprint(server.User, server.Password, server.Database, server.Options), 0):
		return nil, errors.New("holds a NUL character")
	}
	return server, nil
}

func (s *Server) setParam(written, value string, options []string) error {
	switch name := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(written)); name {
	case "user":
		s.User = value
	case "password":
		s.Password = value
	case "sslmode", "ssl", "tls", "sslaccept", "usessl", "requiressl", "sslverifycert", "sslverifyidentity", "verifyservercertificate":
		mode, known := parseTLSMode(name, value)
		if !known {
			return fmt.Errorf("has a value for %s that is not known; write sslmode=disable, prefer, require, verify-ca or verify-full", written)
		}
		s.tlsMode = max(s.tlsMode, mode)
	case "sslrootcert", "sslca":
		if value != "system" {
			return fmt.Errorf("names a file in %s, and Errand reads none; remove it, and put the certificate itself in the setting caCertificate if it is not a public one", written)
		}
		s.tlsMode = tlsVerifyFull
	case "host", "hostaddr", "socket", "unixsocket", "service", "servicefile", "passfile", "sslcert", "sslkey", "sslcrl", "sslidentity", "allowallfiles", "localinfile":
		return fmt.Errorf("has the parameter %s, which could name a local file, a socket or another host; remove it", written)
	case "applicationname", "connecttimeout", "timeout", "sockettimeout", "pgbouncer", "supa", "workaround", "connectionlimit", "pooltimeout", "poolmaxconns",
		"poolminconns", "pool", "statementcachesize", "statementcachecapacity", "preparethreshold", "gssencmode", "sslsni", "uselibpqcompat", "targetsessionattrs",
		"keepalives", "keepalivesidle", "clientencoding", "encoding", "charset", "characterencoding", "useunicode", "reconnect", "autoreconnect", "parsetime",
		"loc", "servertimezone", "allowpublickeyretrieval":
	default:
		if !slices.Contains(options, name) {
			return fmt.Errorf("has the parameter %.30q, which is not known; remove it or check its spelling", written)
		}
		s.Options[name] = value
	}
	return nil
}

// parseTLSMode reads the spellings of libpq, the MySQL client, JDBC, Prisma, Node and Go.
func parseTLSMode(name, value string) (tlsMode, bool) {
	switch strings.NewReplacer("_", "-", " ", "").Replace(strings.ToLower(value)) {
	case "disable", "disabled":
		return tlsDisable, true
	case "false", "0":
		if strings.Contains(name, "verify") || name == "requiressl" {
			return tlsUnstated, true
		}
		return tlsDisable, true
	case "allow", "prefer", "preferred":
		return tlsPrefer, true
	case "require", "required", "no-verify", "skip-verify", "accept-invalid-certs", `{"rejectunauthorized":false}`:
		return tlsRequire, true
	case "true", "1":
		if name == "tls" || strings.Contains(name, "verify") {
			return tlsVerifyFull, true
		}
		return tlsRequire, true
	case "verify-ca":
		return tlsVerifyCA, true
	case "verify-full", "verify-identity", "strict", `{"rejectunauthorized":true}`:
		return tlsVerifyFull, true
	}
	return 0, false
}

// Address is the host and port.
func (s *Server) Address() string { return net.JoinHostPort(s.Host, s.Port) }

// Dial connects through the gate, to this server whatever a driver asks for.
func (s *Server) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return s.Gate.DialContext(ctx, "tcp", s.Address())
}

// MayFallBack reports whether a server that offers no TLS could still be used, depending on its address.
func (s *Server) MayFallBack() bool { return s.tlsMode <= tlsPrefer && s.CA == nil }

// AllowsClearText reports whether the peer that was dialled may be used without TLS.
func (s *Server) AllowsClearText(peer net.Addr) bool {
	return s.tlsMode == tlsDisable || s.MayFallBack() && (s.tlsMode == tlsPrefer || !egress.IsPublic(peer))
}

// TLS is nil if TLS is off.
func (s *Server) TLS() *tls.Config {
	config := &tls.Config{ServerName: s.Host, RootCAs: cmp.Or(s.CA, s.Gate.Roots()), MinVersion: tls.VersionTLS12}
	switch {
	case s.tlsMode == tlsDisable:
		return nil
	case s.tlsMode == tlsVerifyFull, s.tlsMode == tlsVerifyCA && s.CA == nil: // a public authority vouches for nothing but a name
		return config
	case s.CA != nil:
		config.VerifyConnection = s.verifyChain
	}
	config.InsecureSkipVerify = true
	return config
}

func (s *Server) verifyChain(state tls.ConnectionState) error {
	intermediates := x509.NewCertPool()
	for _, certificate := range state.PeerCertificates[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: s.CA, Intermediates: intermediates})
	return err
}
