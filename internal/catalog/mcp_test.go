package catalog

import (
	"net/url"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/tool"
)

func TestHostedServers(t *testing.T) {
	all, err := New("", nil)
	if err != nil {
		t.Fatal(err)
	}
	addresses := map[string]bool{}
	for _, hosted := range hostedServers {
		connector, _ := all.Connector(hosted.name())
		// Opening sends nothing.
		session, err := connector.Open(tool.Account{Settings: []byte("{}"), Credentials: []byte("{}")})
		if err != nil {
			t.Fatalf("%s: %v", hosted.vendor, err)
		}
		address, _ := url.Parse(session.Target)
		if session.Target != hosted.url || address.Scheme != "https" || addresses[hosted.url] {
			t.Errorf("%s goes to %s", hosted.vendor, session.Target)
		}
		addresses[hosted.url] = true
		if !namePattern().MatchString(connector.Name) || !strings.HasSuffix(connector.Description, ".") {
			t.Errorf("%s is named or described badly", hosted.vendor)
		}
		if connector.NeedsCredentials == (hosted.signIn == tool.SignInNone) {
			t.Errorf("%s: needs credentials is %v", hosted.vendor, connector.NeedsCredentials)
		}
	}
	if len(addresses) < 75 {
		t.Errorf("only %d servers", len(addresses))
	}
}

func TestFaultsInAnMCPFile(t *testing.T) {
	for text, want := range map[string]string{
		`mcp: {}`: "give either url",
		`mcp: {url: "https://a.example", command: [a]}`:     "give either url",
		`mcp: {url: "a.example"}`:                           "mcp.url: must start with https://",
		`mcp: {url: "https://{site}.example"}`:              "site is not a setting",
		`mcp: {url: "https://a.example", read: [/a]}`:       "are for a command",
		`mcp: {command: [a, "--key={token}"]}`:              "mcp.command.1: {token} may stand only in env",
		`mcp: {command: [./a]}`:                             "mcp.command.0: write the whole path",
		`mcp: {command: [a], write: [notes]}`:               "mcp.write.0: write the whole path",
		`mcp: {command: [a], env: {KEY: "{tokn}"}}`:         "did you mean token?",
		`mcp: {command: [a], memory: 512}`:                  "at least 16MiB",
		"mcp: {command: [a]}\nactions: {}":                  "actions: unknown key",
		"mcp: {command: [a]}\nauth: {header: X-Key}":        "credentials in env",
		"mcp: {command: [a]}\nsettings: {folder: {}}":       "already has a meaning",
		`mcp: {command: [a, '{"json": true}'], idle: soon}`: "not a length of time",
	} {
		if _, err := loadMCP("a.yaml", []byte("connector: a\n"+text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
