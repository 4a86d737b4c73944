package oauth

import (
	"context"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/net/publicsuffix"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/tool"
)

// anyTenant stands for the tenant in the issuer of Microsoft Entra's shared endpoints.
const anyTenant = "{tenantid}"

const ownEndpointsAdvice = "Give the connection an OAuth app with authUrl and tokenUrl as credentials.oauth, or a token."

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// namesIssuer reports whether a callback's iss is the issuer, or one of its tenants.
func namesIssuer(iss, issuer string) bool {
	before, after, shared := strings.Cut(issuer, anyTenant)
	if !shared {
		return iss == issuer
	}
	rest, starts := strings.CutPrefix(iss, before)
	tenant, ends := strings.CutSuffix(rest, after)
	return starts && ends && tenant != "" && !strings.Contains(tenant, "/")
}

// describeIssuer reads an authorization server's metadata. legacy is set for an MCP server that is its own.
//
// Metadata must not pair one server's name with another's endpoints, or that other would be sent its codes and secrets.
// Some large providers do publish it under a second address, and two cases of that are safe.
func describeIssuer(ctx context.Context, gate *egress.Gate, issuer string, legacy bool) (oauthex.AuthServerMeta, error) {
	meta, err := readMetadata(ctx, gate, issuer, legacy)
	if err != nil || sameIssuer(meta.Issuer, issuer) || staysAtOrigin(&meta, issuer) {
		return meta, err
	}
	// The document is taken only as a pointer. The issuer that it names must confirm everything itself.
	if sameSite(meta.Issuer, issuer) {
		own, err := readMetadata(ctx, gate, meta.Issuer, false)
		if err == nil && sameIssuer(own.Issuer, meta.Issuer) || tool.HasCode(err, tool.CodeConnectionFailed) {
			return own, err
		}
	}
	return meta, tool.Errorf(tool.CodeConnector, "The metadata of %s names another issuer, %q, and so was not used. %s",
		tool.Cut(issuer, 200), tool.Cut(meta.Issuer, 200), ownEndpointsAdvice)
}

// staysAtOrigin reports whether the issuer and its endpoints are all at the origin that served the metadata.
func staysAtOrigin(meta *oauthex.AuthServerMeta, servedBy string) bool {
	origin, _ := WebURL(servedBy) // the metadata came from there
	there := func(address string) bool {
		parsed, ok := WebURL(address)
		return ok && egress.SameOrigin(parsed, origin)
	}
	return there(meta.Issuer) && there(meta.AuthorizationEndpoint) && there(meta.TokenEndpoint) &&
		(meta.RevocationEndpoint == "" || there(meta.RevocationEndpoint))
}

// sameSite reports whether two addresses are under one registered domain.
func sameSite(a, b string) bool {
	site := func(address *url.URL) string {
		host := strings.ToLower(address.Hostname())
		if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
			return domain
		}
		return host
	}
	first, firstOK := WebURL(a)
	second, secondOK := WebURL(b)
	return firstOK && secondOK && site(first) == site(second)
}

func readMetadata(ctx context.Context, gate *egress.Gate, issuer string, legacy bool) (oauthex.AuthServerMeta, error) {
	parsed, err := secureURL(ctx, gate, issuer)
	if err != nil {
		return oauthex.AuthServerMeta{}, err
	}
	origin, tenant := parsed.Scheme+"://"+parsed.Host, strings.TrimSuffix(parsed.EscapedPath(), "/")
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	meta, found, err := firstDocument[oauthex.AuthServerMeta](ctx, gate,
		origin+oauth+tenant, origin+openID+tenant, origin+tenant+openID, origin+tenant+oauth)
	switch {
	case err != nil || found:
		return meta, err
	case legacy:
		return oauthex.AuthServerMeta{
			Issuer:                        issuer,
			AuthorizationEndpoint:         origin + "/authorize",
			TokenEndpoint:                 origin + "/token",
			RegistrationEndpoint:          origin + "/register",
			CodeChallengeMethodsSupported: []string{"S256"},
		}, nil
	}
	return meta, tool.Errorf(tool.CodeConnector, "The authorization server %s publishes no metadata. %s", parsed.Host, ownEndpointsAdvice)
}
