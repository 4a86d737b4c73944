package mcp_test

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

var revisions = []string{"2025-11-25", "2026-07-28"}

// conform runs what a revision requires of a role. The suite fails on a failure
// that the file does not expect, and on an expected one that does not happen.
func conform(t *testing.T, revision string, env []string, args ...string) {
	t.Helper()
	results := t.TempDir()
	output, err := node(t, env, append(append([]string{testserver.MCPPackage("conformance/dist/index.js")}, args...),
		"--requirements", revision, "--expected-failures", "testdata/expected-failures-"+revision+".yaml", "--timeout", "300000", "--output-dir", results)...)
	if err == nil {
		return
	}
	t.Errorf("%.2000s\n%s", err, output[max(0, strings.LastIndex(output, "Total:")):])
	rig.Must(t, filepath.WalkDir(results, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "checks.json" {
			return err
		}
		checks, err := os.ReadFile(path)
		for _, check := range rig.JSON(checks).Get("@this").Array() {
			if verdict := check.Get("status").Str; verdict == "FAILURE" || verdict == "WARNING" {
				t.Logf("%s: %s: %.200s", filepath.Base(filepath.Dir(path)), check.Get("id").Str, check.Get("errorMessage").Str)
			}
		}
		return err
	}))
}

// The suite calls tools by fixed names, which are those of a connection named "test".
func suiteTools() []remoteTool {
	const (
		text     = `{"type":"text","text":"A text."}`
		image    = `{"type":"image","mimeType":"image/png","data":"AAAA"}`
		resource = `{"type":"resource","resource":{"uri":"test://resource","mimeType":"text/plain","text":"A resource."}}`
	)
	content := func(blocks ...string) string { return `{"content":[` + strings.Join(blocks, ",") + `]}` }
	return []remoteTool{
		{"simple_text", aRead, content(text)},
		{"image_content", aRead, content(image)},
		{"audio_content", aRead, content(`{"type":"audio","mimeType":"audio/wav","data":"AAAA"}`)},
		{"embedded_resource", aRead, content(resource)},
		{"multiple_content_types", aRead, content(text, image, resource)},
		{"error_handling", aRead, `{"isError":true,"content":[` + text + `]}`},
		{"logging_tool", aRead, content(text)},
		{"streaming_elicitation", aRead, `{"resultType":"input_required","inputRequests":{"name":{"method":"elicitation/create"}}}`},
	}
}

func TestConformanceAsAServer(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Args: rig.AllowLoopback()})
	connect(s.Client, "test", startRemote(t, suiteTools()...).URL, "writes")
	token := newAgent(s, "suite", "test.*").Token
	target, err := url.Parse(s.URL)
	rig.Must(t, err)
	// The suite cannot send a token, so a proxy adds one and changes nothing else.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	t.Cleanup(proxy.Close)
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			conform(t, revision, nil, "server", "--url", proxy.URL+"/mcp")
		})
	}
}

// driverVariable turns the test binary into the client command that the suite starts for
// each scenario. That command only passes the scenario on to the test, which has the server.
const driverVariable = "ERRAND_TEST_CONFORMANCE_DRIVER"

func relayScenario(driver string) int {
	response, err := http.PostForm(driver, url.Values{
		"scenario": {os.Getenv("MCP_CONFORMANCE_SCENARIO")},
		"context":  {os.Getenv("MCP_CONFORMANCE_CONTEXT")},
		"url":      {os.Args[len(os.Args)-1]},
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer response.Body.Close()
	_, _ = io.Copy(os.Stdout, response.Body)
	return 0
}

func TestConformanceAsAClient(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	rig.Must(t, err)
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			// Some scenarios name outside hosts that a client must not call. A proxy that refuses keeps a faulty one at home.
			deadEnd := httptest.NewServer(http.NotFoundHandler())
			t.Cleanup(deadEnd.Close)
			s := rig.Serve(t, rig.Options{Args: rig.AllowLoopback("--rate-limit", "10000"), Env: []string{"HTTPS_PROXY=" + deadEnd.URL, "HTTP_PROXY=" + deadEnd.URL}})
			var count atomic.Int64
			// The suite's servers stand still while it starts commands, and Errand would take a silent one for an older one.
			// So no scenario is played until all have started, and then only a few at a time.
			scenarios, allStarted, turns := clientScenarios(t, revision), make(chan struct{}), make(chan struct{}, 4)
			driver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				number := count.Add(1)
				if number == scenarios {
					close(allStarted)
				}
				select {
				case <-allStarted:
				case <-t.Context().Done():
					return
				}
				turns <- struct{}{}
				defer func() { <-turns }()
				t.Run(r.FormValue("scenario"), func(t *testing.T) {
					name, context := fmt.Sprint("scenario", number), rig.JSON(r.FormValue("context"))
					if strings.HasPrefix(r.FormValue("scenario"), "auth/") {
						playSignIn(s.In(t), w, name, r.FormValue("scenario"), r.FormValue("url"), context)
					} else {
						playScenario(s.In(t), w, name, r.FormValue("url"), context)
					}
				})
			}))
			t.Cleanup(driver.Close)
			conform(t, revision, []string{driverVariable + "=" + driver.URL}, "client", "--command", self)
		})
	}
}

// clientScenarios counts those that the suite runs for a revision, scored or not.
func clientScenarios(t *testing.T, revision string) int64 {
	t.Helper()
	content, err := os.ReadFile(testserver.MCPPackage("conformance/requirements/" + revision + ".yaml"))
	rig.Must(t, err)
	var requirements struct{ Client []string }
	rig.Must(t, yaml.Unmarshal(content, &requirements))
	return int64(len(requirements.Client) + strings.Count(string(content), "leg: client"))
}

// playScenario connects to the scenario's server and calls each of its tools. The suite judges what arrives there.
func playScenario(owner rig.Client, log io.Writer, name, serverURL string, context rig.JSON) {
	instance := connect(owner, name, serverURL, "never")
	tools := owner.Get(instance + "/tools").Want(200)
	for _, listed := range tools.Get("data").Array() {
		toolName, input := listed.Get("name").Str, "{}"
		switch given := context.Text(`toolCalls.#(name=="` + toolName + `").arguments`); {
		case given != "":
			// The suite's null breaks its own schema, so Errand would refuse it. Its check takes an omitted value as well.
			input = strings.Replace(given, `"verbose":null,`, "", 1)
		case toolName == "test_client_elicitation_defaults":
			continue // it asks on a stream that only a client with elicitation opens, and would wait out the time limit
		case toolName == "valid_tool":
			input = `{"region":"eu"}`
		case toolName == "add_numbers":
			input = `{"a":1,"b":2}`
		case toolName == "json_schema_echo":
			input = `{"schema":` + tools.Text(`data.#(name=="json_schema_2020_12_tool").inputSchema`) + `}`
		}
		fmt.Fprintln(log, owner.Run(name+"."+toolName, input).Body)
	}
}

// playSignIn plays a person who connects again whenever Errand asks for that, up to three times.
func playSignIn(owner rig.Client, log io.Writer, name, scenario, serverURL string, context rig.JSON) {
	app := rig.Object{"clientId": context.Text("client_id"), "clientSecret": context.Text("client_secret"), "privateKey": context.Text("private_key_pem")}
	credentials, byMachine := rig.Object{}, strings.HasPrefix(scenario, "auth/client-credentials")
	switch {
	case byMachine:
		app["grant"], credentials["oauth"] = "client_credentials", app
	case scenario == "auth/pre-registration":
		credentials["oauth"] = app
	case scenario == "auth/basic-cimd": // the suite wants this very address, so Errand's own document cannot serve
		credentials["oauth"] = rig.Object{"clientId": "https://conformance-test.local/client-metadata.json"}
	}
	instance := "/api/v1/connectors/instances/" + name
	owner.Post("/api/v1/connectors/instances", rig.Object{
		"name": name, "connector": "mcp", "scope": "team", "approval": "never", "settings": rig.Object{"url": serverURL}, "credentials": credentials,
	}).Want(201)
	for range 3 {
		if !byMachine {
			link := owner.Post("/api/v1/connect-links", rig.Object{"name": name}).Want(201).Text("data.url")
			if page := owner.Visitor().Open(link).Submit("sign-in", "do", "sign-in").Follow(); page.Status != http.StatusOK {
				fmt.Fprintln(log, page.Body)
				return
			}
		}
		said := owner.Get(instance).Text("data.reason")
		for _, toolName := range owner.Get(instance + "/tools").Strings("data.#.name") {
			said += owner.Run(name+"."+toolName, nil).Body
		}
		if fmt.Fprintln(log, said); byMachine || !strings.Contains(said, "errand connect") {
			return
		}
	}
}
