package console

import (
	"net"
	"net/url"
	"strings"

	"github.com/errand-run/errand/internal/tool"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"

// guard sets the headers of every page, and refuses what another site could make a browser send.
func (v *visit) guard() error {
	header := v.w.Header()
	header.Set("Content-Security-Policy", contentPolicy+"; form-action 'self'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "same-origin") // an address may hold a link's code
	header.Set("Cache-Control", "no-store")
	if !v.console.answersTo(v.r.Host) {
		return tool.Errorf(tool.CodeForbidden, "The console does not answer to this host name. Use the server's public address, or set --public-url to this one.")
	}
	if v.console.origins.Check(v.r) != nil {
		return tool.Errorf(tool.CodeForbidden, "This form was sent from another site, so nothing was done. Open the console and try there.")
	}
	return nil
}

// letFormsLeave lets this page's form be redirected to another site, which browsers otherwise block.
func (v *visit) letFormsLeave() { v.w.Header().Set("Content-Security-Policy", contentPolicy) }

// answersTo admits the public name, and those that a stranger's DNS cannot point here.
func (c *console) answersTo(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, c.address.Hostname()) || strings.EqualFold(name, "localhost") || net.ParseIP(name) != nil
}
