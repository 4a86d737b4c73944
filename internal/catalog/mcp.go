package catalog

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/runner/httpcall"
	"github.com/errand-run/errand/internal/runner/localserver"
	"github.com/errand-run/errand/internal/runner/mcpcall"
	"github.com/errand-run/errand/internal/tool"
)

// mcpFile is a connector file that stands for an MCP server, tagged for manifest.Decode.
type mcpFile struct {
	Connector   string         `key:"connector,required" doc:"It is the name that connections give as their connector."`
	Title       string         `key:"title"`
	Description string         `key:"description"`
	Keywords    []string       `key:"keywords"`
	Settings    []settingEntry `key:"settings"`
	Auth        mcpAuthEntry   `key:"auth"`
	MCP         mcpEntry       `key:"mcp"`
	// Personal and Confine may stand here as well as under mcp.
	Switches switchEntries `key:",inline"`
}

type mcpAuthEntry struct {
	Description string `key:"description"`
	Header      string `key:"header"`
	Prefix      string `key:"prefix"`
	Optional    *bool  `key:"optional"`
}

type mcpEntry struct {
	URL      string        `key:"url"`
	Local    commandEntry  `key:",inline"`
	Switches switchEntries `key:",inline"`
}

type switchEntries struct {
	Personal *bool `key:"personal"`
	Confine  *bool `key:"confine"`
}

// standsForMCP reports whether a file has the key mcp. A fault in its YAML is the loader's to report.
func standsForMCP(text []byte) bool {
	var keys map[string]yaml.Node
	_ = yaml.Unmarshal(text, &keys)
	_, found := keys["mcp"]
	return found
}

// head holds the keys that the file shares with that of an HTTP service, so that the same code reads them.
func (f *mcpFile) head() *provider {
	return &provider{file: &file{Connector: f.Connector, BaseURL: f.MCP.URL, Settings: f.Settings}}
}

// connector is what a hosted and a local server have in common.
func (f *mcpFile) connector() *tool.Connector {
	return &tool.Connector{
		Name: f.Connector, Title: cmp.Or(f.Title, f.Connector), Description: f.Description, Keywords: f.Keywords, Catalog: true,
	}
}

func loadMCP(path string, text []byte, programs *localserver.Pool) (*tool.Connector, error) {
	written, report, err := manifest.Decode[mcpFile](path, text)
	if err != nil {
		return nil, err
	}
	l := loader{provider: written.head(), report: report}
	l.checkConnectorName()
	switch hasURL, hasCommand := written.MCP.URL != "", len(written.MCP.Local.Command) > 0; {
	case hasURL == hasCommand:
		report.Add("mcp", "give either url, for a hosted server, or command, for a local one")
		return nil, report.Err()
	case hasCommand:
		return l.localServer(written, programs), report.Err()
	}
	l.checkAddress("mcp.url")
	if !written.MCP.Local.isEmpty() || written.MCP.Switches != (switchEntries{}) || written.Switches != (switchEntries{}) {
		report.Add("mcp", "env, read, write, memory, idle, parallel, personal and confine are for a command; remove them")
	}
	signIn := tool.SignInNone
	if written.Auth != (mcpAuthEntry{}) && !isTrue(written.Auth.Optional) {
		signIn = tool.SignInToken
	}
	connector := l.hostedServer(written, signIn)
	// The file cannot say that the server has no sign-in, so it is offered.
	connector.MCP.Registers = true
	return connector, report.Err()
}

func (l loader) hostedServer(written *mcpFile, signIn tool.SignIn) *tool.Connector {
	address := func(settings jsontext.Value) (string, error) {
		given, err := l.settingsOf(tool.Account{Settings: settings})
		if err != nil {
			return "", err
		}
		return l.baseURL(given)
	}
	connector := written.connector()
	connector.Settings, connector.Credentials = l.settingFields(), httpcall.CredentialFields()
	connector.Credentials[0].Description = cmp.Or(written.Auth.Description, connector.Credentials[0].Description)
	connector.NeedsCredentials = signIn != tool.SignInNone
	connector.MCP = &tool.MCPServer{
		SignIn: signIn, Registers: signIn == tool.SignInOAuth,
		Endpoint: func(settings jsontext.Value) string {
			endpoint, _ := address(settings) // opening the connection reports it
			return endpoint
		},
	}
	connector.Open = func(account tool.Account) (*tool.Session, error) {
		endpoint, err := address(account.Settings)
		if err != nil {
			return nil, err
		}
		credentials, err := httpcall.ParseCredentials(account.Credentials)
		if err != nil {
			return nil, err
		}
		return mcpcall.OpenRemote(account.Gate, "settings.baseUrl", endpoint, written.Auth.place(credentials))
	}
	return connector
}

// place moves a pasted token to the header in which the server takes it.
func (a mcpAuthEntry) place(credentials httpcall.Credentials) httpcall.Credentials {
	if a.Header == "" || credentials.Token == "" {
		return credentials
	}
	if credentials.Headers == nil {
		credentials.Headers = map[string]string{}
	}
	credentials.Headers[a.Header] = a.Prefix + strings.TrimPrefix(credentials.Token, a.Prefix)
	credentials.Token = ""
	return credentials
}
