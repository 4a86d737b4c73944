package catalog

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/errand-run/errand/internal/placeholder"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/redact"
	"github.com/errand-run/errand/internal/runner/httpcall"
	"github.com/errand-run/errand/internal/runner/localserver"
	"github.com/errand-run/errand/internal/runner/mcpcall"
	"github.com/errand-run/errand/internal/tool"
)

const (
	usualMemory  = 512 << 20
	leastMemory  = 16 << 20
	usualIdleFor = 5 * time.Minute
	// folderName is the placeholder for the connection's own folder.
	folderName = "folder"
)

// commandEntry is the part of mcp that describes a local server.
type commandEntry struct {
	Command  []string          `key:"command"`
	Env      map[string]string `key:"env"`
	Read     []string          `key:"read"`
	Write    []string          `key:"write"`
	Memory   string            `key:"memory"`
	Idle     time.Duration     `key:"idle"`
	Parallel *bool             `key:"parallel"`
}

func (e commandEntry) isEmpty() bool { return reflect.ValueOf(e).IsZero() }

// localProvider is a compiled file with a command.
type localProvider struct {
	*provider
	programs *localserver.Pool
	command  *localserver.Command
	env      map[string]string
	parallel bool
	// credentials are those that env names.
	credentials []tool.Field
}

func (l loader) localServer(written *mcpFile, programs *localserver.Pool) *tool.Connector {
	entry, inner, outer := written.MCP.Local, written.MCP.Switches, written.Switches
	p := &localProvider{provider: l.provider, programs: programs, command: l.command(entry), env: entry.Env}
	p.command.Unconfined = !*cmp.Or(inner.Confine, outer.Confine, new(true))
	p.parallel = isTrue(entry.Parallel)
	p.credentials = l.credentialsIn(entry.Env)
	if len(p.credentials) > 0 {
		p.credentials[0].Description = cmp.Or(written.Auth.Description, p.credentials[0].Description)
	}
	if written.Auth.Header+written.Auth.Prefix != "" {
		l.report.Add("auth", `a command gets its credentials in env, as in env: {API_KEY: "{token}"}`)
	}
	connector := written.connector()
	connector.Settings = l.settingFields()[1:] // a command has no baseUrl
	// A setting may name the host that the program sends its credentials to.
	for i := range connector.Settings {
		connector.Settings[i].Address = true
	}
	connector.Credentials, connector.NeedsCredentials = p.credentials, len(p.credentials) > 0 && !isTrue(written.Auth.Optional)
	connector.MCP = &tool.MCPServer{Personal: isTrue(cmp.Or(inner.Personal, outer.Personal)), SignIn: tool.SignInNone}
	if connector.NeedsCredentials {
		connector.MCP.SignIn = tool.SignInToken
	}
	connector.Open = p.open
	return connector
}

func (l loader) command(entry commandEntry) *localserver.Command {
	command := &localserver.Command{
		Args: entry.Command, Read: entry.Read, Write: entry.Write, MemoryBytes: usualMemory, IdleFor: cmp.Or(entry.Idle, usualIdleFor),
	}
	for key, words := range map[string][]string{"command": entry.Command, "read": entry.Read, "write": entry.Write} {
		for i, word := range words {
			at := "mcp." + key + "." + strconv.Itoa(i)
			for _, name := range l.placeholders() {
				if strings.Contains(word, "{"+name+"}") {
					l.report.Add(at, "{%s} may stand only in env, since every user of the machine can read a command line", name)
				}
			}
			isPath := key != "command" || i == 0 && filepath.Base(word) != word
			if isPath && !filepath.IsAbs(word) {
				l.report.Add(at, "write the whole path, from the root")
			}
		}
	}
	if entry.Memory != "" {
		bytes, err := humanize.ParseBytes(entry.Memory)
		if command.MemoryBytes = int64(bytes); err != nil || command.MemoryBytes < leastMemory {
			l.report.Add("mcp.memory", "write a size of at least 16MiB, such as 512MiB or 2GiB")
		}
	}
	return command
}

// textCredentials are those that a variable can hold.
func textCredentials() []tool.Field {
	return slices.DeleteFunc(httpcall.CredentialFields(), func(field tool.Field) bool { return field.Type != tool.TypeString })
}

func (l loader) placeholders() []string {
	names := append(l.settingNames(), folderName)
	for _, field := range textCredentials() {
		names = append(names, field.Name)
	}
	return names
}

// credentialsIn checks the variables, and lists the credentials that they name.
func (l loader) credentialsIn(env map[string]string) []tool.Field {
	known := l.placeholders()
	for _, name := range l.settingNames() {
		if slices.Contains(known[len(l.Settings):], name) {
			l.report.Add("settings."+name, "{%s} already has a meaning in env; choose another name", name)
		}
	}
	var named []string
	for variable, value := range env {
		if variable == "" || strings.ContainsAny(variable, "=\x00") {
			l.report.Add("mcp.env."+variable, "a variable's name cannot be empty or hold =")
		}
		for _, name := range placeholder.Parse(value).Names() {
			l.checkAmong("mcp.env."+variable, name, known, "a credential, a setting or the folder")
			named = append(named, name)
		}
	}
	return slices.DeleteFunc(textCredentials(), func(field tool.Field) bool { return !slices.Contains(named, field.Name) })
}

func (p *localProvider) open(account tool.Account) (*tool.Session, error) {
	values, err := p.settingsOf(account)
	if err != nil {
		return nil, err
	}
	for name, value := range values {
		if strings.ContainsRune(value, 0) {
			return nil, tool.InvalidField("settings."+name, "cannot hold a NUL character")
		}
	}
	given, _ := rawjson.ParseObject(account.Credentials) // it is an object
	var secrets []string
	for _, field := range p.credentials {
		value := strings.TrimSpace(rawjson.Text(given.Get(field.Name)))
		values[field.Name] = value
		switch {
		case strings.ContainsRune(value, 0):
			return nil, tool.InvalidField("credentials."+field.Name, "cannot hold a NUL character")
		case field.Name == "username" || value == "":
		case len(value) < redact.MinBytes:
			return nil, tool.InvalidField("credentials."+field.Name, "needs at least %d characters, or it could not be masked", redact.MinBytes)
		default:
			secrets = append(secrets, value)
		}
	}
	return mcpcall.OpenLocal(mcpcall.Local{
		Pool: p.programs, Command: p.command, Secrets: secrets, Parallel: p.parallel,
		Owner: localserver.Owner{Connection: account.ID, Environment: account.EnvironmentID},
		Variables: func(folder, accessToken string) []string {
			filled := maps.Clone(values)
			filled[folderName], filled["token"] = folder, cmp.Or(accessToken, values["token"])
			return p.variables(filled)
		},
	}), nil
}

// variables leaves out each one that needs a value which was not given.
func (p *localProvider) variables(values map[string]string) []string {
	var variables []string
	for _, variable := range slices.Sorted(maps.Keys(p.env)) {
		complete := true
		value, _ := placeholder.Parse(p.env[variable]).Expand(func(name string) (string, error) {
			complete = complete && values[name] != ""
			return values[name], nil
		})
		if complete {
			variables = append(variables, variable+"="+value)
		}
	}
	return variables
}
