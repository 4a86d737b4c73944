package signin

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/errand-run/errand/e2e/chromium"
	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

const tokenLife = 4 * time.Second

// desktop is a person's real browser.
type desktop struct {
	mu  sync.Mutex
	tab context.Context
}

// allow opens a client's request, signs on if it is asked to, and presses Allow.
func (d *desktop) allow(t *testing.T, page string) {
	t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	ctx, cancel := context.WithTimeout(d.tab, rig.Patience)
	defer cancel()
	rig.Must(t, chromedp.Do(ctx, chromedp.Navigate(page)))
	// Each page has one way on. The script takes it once, and says when the way has led back to the client.
	const step = `(() => {
		if (location.pathname.endsWith("/callback") && !location.pathname.startsWith("/sso/")) return true;
		if (document.readyState !== "complete" || window.stepped) return false;
		window.stepped = true;
		for (const field of document.querySelectorAll("[name=login], [name=password]")) field.value = "ada";
		document.querySelector(".primary, .login-submit").click();
		return false;
	})()`
	rig.Eventually(t, "the browser to return to the client", func() bool {
		returned, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](step)) // it fails while a page loads
		return returned
	})
}

// startCluster puts two nodes behind a balancer that sends each request to the other one. It returns the public URL.
func startCluster(t *testing.T) (office, string) {
	var nodes [2]*url.URL
	var turn atomic.Int64
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(nodes[turn.Add(1)%2])
		r.Out.Host = r.In.Host
	}})
	t.Cleanup(front.Close)
	p := startProvider(t, front.URL, rig.Object{"ada": verified("ada@acme.test")})
	// The guide's settings, with this test's addresses.
	settings := rig.Example(t, "docs/sign-in.md", "settings", "https://errand.acme.example", front.URL,
		"https://acme.okta.com", p.issuer, "acme.example", "acme.test", "CLIENT-ID", "errand", "CLIENT-SECRET", "secret-canary")
	o := openOffice(t, append(rig.OnPostgreSQL(t), strings.Fields(settings)...), "--access-token-life", tokenLife.String())
	second := rig.Serve(t, rig.Options{Args: o.Options.Args, Env: o.Options.Env, Token: o.Token})
	for i, address := range []string{o.URL, second.URL} {
		var err error
		nodes[i], err = url.Parse(address)
		rig.Must(t, err)
	}
	return o, front.URL
}

// Each client signs in once, from the URL alone. It calls a tool, and again after its access token has expired.
func TestOfficialClientsSignIn(t *testing.T) {
	t.Parallel()
	o, publicURL := startCluster(t)
	browser, endpoint := &desktop{tab: chromium.Start(t)}, publicURL+"/mcp"
	const request = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"shop_total","arguments":{"price":%[1]d}}}` + "\n"
	const handshake = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},` +
		`"clientInfo":{"name":"test","version":"1"}}}` + "\n" + `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
	programs := map[string][]string{
		"TypeScript 1": {"node", "testdata/client.js", "sdk"},
		"TypeScript 2": {"node", "testdata/client.js", "client"},
		"Python":       {"python3", "testdata/client.py"},
		"mcp-remote":   {"node", testserver.LoopbackOnly(), "../node_modules/mcp-remote/dist/proxy.js"},
	}
	var clients sync.WaitGroup
	for name, command := range programs {
		clients.Go(func() {
			t.Run(name, func(t *testing.T) {
				process := exec.CommandContext(t.Context(), command[0], append(command[1:], endpoint)...)
				// the test opens the page
				process.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "BROWSER=true"}
				input, err := process.StdinPipe()
				rig.Must(t, err)
				screen := watch(t, process)
				t.Cleanup(func() { _ = process.Wait() }) // it was killed
				if name == "mcp-remote" {
					fmt.Fprint(input, handshake)
					// It prints the page's address before it listens for the browser's return.
					screen.await(`callback server running`)
				}
				browser.allow(t, strings.TrimSpace(screen.await(`http://\S+/oauth/authorize\?\S+\n`)))
				fmt.Fprintf(input, request, 21)
				screen.await(`total\W+42`)
				time.Sleep(tokenLife + time.Second)
				fmt.Fprintf(input, request, 22)
				screen.await(`total\W+44`)
			})
		})
	}
	t.Run("Go", func(t *testing.T) { signInWithGo(t, browser, endpoint+"?list=all") })
	clients.Wait()
	o.Get(v1+"/tokens").Want(200, "data.#", len(programs)+1, "data.0.owner", "ada@acme.test")
}

func signInWithGo(t *testing.T, browser *desktop, endpoint string) {
	answers := make(chan url.Values, 10)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answers <- r.URL.Query()
		fmt.Fprint(w, "Signed in")
	}))
	defer listener.Close()
	handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "go",
				RedirectURIs: []string{listener.URL + "/callback"}},
		},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			browser.allow(t, args.URL)
			answer := <-answers
			return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
		},
	})
	rig.Must(t, err)
	transport := &mcp.StreamableClientTransport{Endpoint: endpoint, OAuthHandler: handler}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport,
		nil)
	rig.Must(t, err)
	defer session.Close()
	call := func() {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "shop_total"})
		rig.Must(t, err)
		if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, "42") {
			t.Fatalf("the tool gave %s", text)
		}
	}
	call()
	source, err := handler.TokenSource(t.Context())
	rig.Must(t, err)
	token, err := source.Token()
	rig.Must(t, err)
	time.Sleep(tokenLife + time.Second)
	asked, err := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint, nil)
	rig.Must(t, err)
	token.SetAuthHeader(asked)
	refusal, err := http.DefaultClient.Do(asked)
	rig.Must(t, err)
	defer refusal.Body.Close()
	if refusal.StatusCode != http.StatusUnauthorized {
		t.Fatalf("an access token that has expired gets the status %d", refusal.StatusCode)
	}
	call()
}
