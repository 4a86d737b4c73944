package rig

import (
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
)

// Visitor is a browser without scripts: it keeps cookies, follows redirects and sends forms.
type Visitor struct{ client Client }

// Page is where a Visitor arrived. Its Body is the HTML.
type Page struct {
	*Response
	URL *url.URL

	visitor Visitor
}

// Visitor is a new browser with no cookies and no token.
func (c Client) Visitor() Visitor {
	jar, err := cookiejar.New(nil)
	Must(c.t, err)
	withJar := *c.http
	withJar.Jar = jar
	c.http, c.header, c.Token = &withJar, http.Header{}, ""
	return Visitor{c}
}

// Open asks for a path or a URL, and follows redirects.
func (v Visitor) Open(address string) Page {
	v.client.t.Helper()
	return v.Peek(address).Follow()
}

// Peek is Open that follows no redirect.
func (v Visitor) Peek(address string) Page {
	v.client.t.Helper()
	return v.pageAt(address, v.client.Get(address))
}

func (v Visitor) pageAt(address string, response *Response) Page {
	if strings.HasPrefix(address, "/") {
		address = v.client.URL + address
	}
	parsed, err := url.Parse(address)
	Must(v.client.t, err)
	return Page{response, parsed, v}
}

// Location is where a redirect leads.
func (p Page) Location() *url.URL {
	p.t.Helper()
	if p.Header.Get("Location") == "" {
		p.t.Fatalf("%s: status %d, want a redirect\n%s", p.request, p.Status, clip(p.Body))
	}
	next, err := p.URL.Parse(p.Header.Get("Location"))
	Must(p.t, err)
	return next
}

// Follow goes on to the end of the redirects, which must all stay on this machine.
func (p Page) Follow() Page {
	p.t.Helper()
	for p.Header.Get("Location") != "" {
		next := p.Location()
		if host := next.Hostname(); host != "127.0.0.1" && host != "localhost" {
			p.t.Fatalf("%s leads to %s", p.request, next)
		}
		p = p.visitor.Peek(next.String())
	}
	return p
}

var (
	formPattern      = regexp.MustCompile(`(?s)<form\b([^>]*)>(.*?)</form>`)
	inputPattern     = regexp.MustCompile(`<input\b[^>]*>`)
	attributePattern = regexp.MustCompile(`([\w-]+)(?:="([^"]*)")?`)
)

func attributesOf(tag string) url.Values {
	attributes := url.Values{}
	for _, match := range attributePattern.FindAllStringSubmatch(tag, -1) {
		attributes.Set(match[1], html.UnescapeString(match[2]))
	}
	return attributes
}

// Submit posts the first form that holds the text, with its hidden fields and ticked boxes.
// Pairs of name and value replace those. It follows no redirect.
func (p Page) Submit(holding string, pairs ...string) Page {
	p.t.Helper()
	for _, form := range formPattern.FindAllStringSubmatch(p.Body, -1) {
		if !strings.Contains(form[2], holding) {
			continue
		}
		fields := url.Values{}
		for _, tag := range inputPattern.FindAllString(form[2], -1) {
			if input := attributesOf(tag); input.Get("type") == "hidden" || input.Has("checked") {
				fields.Add(input.Get("name"), input.Get("value"))
			}
		}
		for i := 0; i < len(pairs); i += 2 {
			fields.Set(pairs[i], pairs[i+1])
		}
		action, err := p.URL.Parse(attributesOf(form[1]).Get("action"))
		Must(p.t, err)
		client := p.visitor.client.With("Content-Type", "application/x-www-form-urlencoded").With("Sec-Fetch-Site", "same-origin").With("Origin", p.URL.Scheme+"://"+p.URL.Host)
		return p.visitor.pageAt(action.String(), client.Post(action.String(), fields.Encode()))
	}
	p.t.Fatalf("%s: no form holds %q\n%s", p.request, holding, clip(p.Body))
	return p
}

// Shows ends the test unless the status is this one and the HTML, unescaped, holds each text.
func (p Page) Shows(status int, texts ...string) Page {
	p.t.Helper()
	p.Want(status)
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(p.Body), text) {
			p.t.Fatalf("%s does not show %q\n%s", p.request, text, clip(p.Body))
		}
	}
	return p
}

// Lacks is a Response's Lacks that stays on the page.
func (p Page) Lacks(texts ...string) Page {
	p.t.Helper()
	p.Response.Lacks(texts...)
	return p
}
