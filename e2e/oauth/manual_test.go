package oauth_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/testserver"
)

const manual = "docs/oauth.md"

// runConnect runs a command line of the manual, has visit use the link that it prints, and returns its output.
func runConnect(t *testing.T, s *rig.Server, line string, visit func(link string)) string {
	t.Helper()
	var stdout bytes.Buffer
	cmd := s.Command(strings.Fields(line)[1:]...).Prepare(t)
	cmd.Stdout = &stdout
	stderr, err := cmd.StderrPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if t.Log(lines.Text()); strings.HasPrefix(lines.Text(), "http") {
			visit(lines.Text())
		}
	}
	rig.Must(t, cmd.Wait())
	return strings.TrimSpace(stdout.String())
}

func TestGoogleAgainstItsEmulator(t *testing.T) {
	t.Parallel()
	s, page := rig.Serve(t, rig.Options{Args: rig.AllowLoopback()}), rig.Examples(t, manual)
	app := rig.JSON(page["app.json"])
	emulator, err := url.Parse(testserver.Emulate(t, "google", fmt.Sprintf(
		`{"google":{"users":[{"email":"user@example.test","name":"User"}],"oauth_clients":[{"client_id":%q,"client_secret":%q,"redirect_uris":[%q]}]}}`,
		app.Text("oauth.clientId"), app.Text("oauth.clientSecret"), s.URL+"/oauth/callback")))
	rig.Must(t, err)
	// The emulator takes any token, so a proxy plays the 401 of an expired one, and counts.
	var expired atomic.Bool
	var tokens, revocations atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(emulator)
	google := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/oauth2/token":
			tokens.Add(1)
		case r.URL.Path == "/oauth2/revoke":
			revocations.Add(1)
		case expired.Swap(false):
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(google.Close)
	for _, connector := range []string{"gmail", "google_sheets"} {
		s.Do(http.MethodPut, "/api/v1/connectors/"+connector, page["app.json"]).Want(200, "data.redirectUrl", s.URL+"/oauth/callback").Lacks(app.Text("oauth.clientSecret"))
		s.Do(http.MethodPut, "/api/v1/connectors/"+connector, rig.Object{"settings": rig.Object{"baseUrl": google.URL}, "oauth": rig.Object{
			"clientId": app.Text("oauth.clientId"), "clientSecret": app.Text("oauth.clientSecret"),
			"authUrl": google.URL + "/o/oauth2/v2/auth", "tokenUrl": google.URL + "/oauth2/token", "revokeUrl": google.URL + "/oauth2/revoke",
		}}).Want(200)
	}
	var asked url.Values
	signIn := func(link string) {
		there := depart(s.Visitor(), link).Follow()
		asked = there.URL.Query()
		there.Submit("user@example.test").Follow().Shows(200, "user@example.test")
	}
	equal(t, "the output", []string{runConnect(t, s, page["connect"], signIn)}, "Connected mail as user@example.test.")
	equal(t, "the request", []string{asked.Get("scope"), asked.Get("access_type"), asked.Get("code_challenge_method")},
		"email https://www.googleapis.com/auth/gmail.send openid", "offline", "S256")

	agent := newToken(s, `{"automation":"assistant","tools":["*"]}`)
	signIn(newLink(s.Client, page["link.json"]))
	expired.Store(true)
	agent.Run(s.Get(instances+"/mail").Text("data.id")+".search_emails", `{"query":"in:inbox"}`).Want(200, "data.status", "succeeded")
	count(t, "token requests", int(tokens.Load()), 3)

	// Sheets cannot name its account, so the ID token does. Google would revoke both connections together.
	signIn(strings.TrimSpace(s.CLI("connect", "google_sheets", "--no-wait").Want(0).Stdout))
	s.Do(http.MethodDelete, instances+"/mail", nil).Lacks("error")
	count(t, "revocations while the account is in use", int(revocations.Load()), 0)
	s.Do(http.MethodDelete, instances+"/google_sheets", nil).Lacks("error")
	count(t, "revocations", int(revocations.Load()), 1)
	s.NoLeak("google_refresh_", app.Text("oauth.clientSecret"))
}

func TestSlackAgainstItsEmulator(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Args: rig.AllowLoopback()})
	slack := testserver.Emulate(t, "slack", fmt.Sprintf(
		`{"slack":{"strict_scopes":true,"users":[{"name":"tester"}],"oauth_apps":[{"client_id":"1.2","client_secret":%q,"name":"Errand","bot_name":"errandbot","redirect_uris":[%q]}]}}`,
		appSecret, s.URL+"/oauth/callback"))
	s.Do(http.MethodPut, "/api/v1/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": slack + "/api"}, "oauth": rig.Object{
		"clientId": "1.2", "clientSecret": appSecret, "authUrl": slack + "/oauth/v2/authorize", "tokenUrl": slack + "/api/oauth.v2.access",
	}}).Want(200)
	for scope, account := range map[string]string{"team": "errandbot at ", "personal": "tester at "} {
		link := newLink(s.Client, rig.Object{"connector": "slack", "name": scope, "scope": scope, "tools": []string{"send_message"}})
		depart(s.Visitor(), link).Follow().Submit("tester").Follow().Shows(200, account)
		s.Do(http.MethodPatch, instances+"/"+scope, `{"approval":"never"}`).Want(200)
		s.Run(scope+".send_message", `{"channel":"#general","text":"Hello"}`).Want(200, "data.status", "succeeded")
		s.Run(scope+".list_users", nil).Want(200, "data.error.code", "missing_scope")
	}
	s.NoLeak("xoxb-", "xoxp-", appSecret)
}

func TestTokensThatNeedNoPerson(t *testing.T) {
	t.Parallel()
	p := startProvider(t)
	p.HandleFunc("/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, `{"openapi":"3.0.3","info":{"title":"Pets","version":"1"},"paths":{"/api/pets":{"get":{"operationId":"listPets","responses":{"200":{"description":"Pets"}}}}}}`)
	})
	p.HandleFunc("/drive/", p.serve)
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	rig.Must(t, err)
	keyText := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	keyFile, err := json.Marshal(map[string]string{"client_email": "robot@example.test", "token_uri": p.URL + "/token", "private_key": keyText})
	rig.Must(t, err)
	s := rig.Dev(t, rig.Options{
		Files: rig.Files{"errand.yaml": rig.Example(t, manual, "errand.yaml", "https://pets.example", p.URL, `"https://www.googleapis.com"`, p.URL)},
		Env:   []string{"PETS_SECRET=" + appSecret, "ROBOT_KEY=" + string(keyFile)}, Args: rig.AllowLoopback(),
	})
	for round := 1; round <= 2; round++ {
		for range 2 {
			works(s.Client, "pets.listPets", "first@example.test")
			works(s.Client, "files.search_files", "first@example.test")
		}
		count(t, "token requests", len(p.seen().requests), 2*round)
		p.dropAccessTokens()
	}
	for _, request := range p.seen().requests {
		if !request.Has("assertion") {
			equal(t, "the request", []string{request.Get("grant_type"), request.Get("client_id"), request.Get("scope")}, "client_credentials", "office", "pets.read")
			continue
		}
		claims := jwt.MapClaims{}
		_, err := jwt.ParseWithClaims(request.Get("assertion"), claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil },
			jwt.WithIssuer("robot@example.test"), jwt.WithSubject("reports@example.com"), jwt.WithAudience(p.URL+"/token"))
		rig.Must(t, err)
		equal(t, "the scope", []string{fmt.Sprint(claims["scope"])}, "https://www.googleapis.com/auth/drive.readonly")
	}
	s.Get(instances+"/files").Want(200, "data.account", "reports@example.com")
	s.CLI("connect", "files").Want(2, "credentials.serviceAccount")
	s.Post(instances, rig.Object{"name": "bad", "connector": "gmail", "scope": "team", "settings": rig.Object{"baseUrl": p.URL}, "credentials": rig.Object{"serviceAccount": "key.json"}}).
		Want(400).Mentions("error.message", "JSON key file")
	s.NoLeak("canary", keyText[40:80])
}

func TestAnMCPServerThatDemandsOAuth(t *testing.T) {
	t.Parallel()
	p := startProvider(t)
	var issuer atomic.Value
	issuer.Store(p.URL)
	p.HandleFunc("GET /metadata", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"resource":"%s/mcp","authorization_servers":[%q]}`, p.URL, issuer.Load())
	})
	p.HandleFunc("GET /.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, strings.ReplaceAll(`{"issuer":"@","authorization_endpoint":"@/authorize","token_endpoint":"@/token","registration_endpoint":"@/register",
			"revocation_endpoint":"@/revoke","code_challenge_methods_supported":["S256"]}`, "@", p.URL))
	})
	p.HandleFunc("POST /register", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"client_id":"registered","client_secret":%q}`, appSecret)
	})
	p.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message, result := rig.JSON(body), `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`
		refuse := func(status int, params string) {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+p.URL+`/metadata", `+params)
			w.WriteHeader(status)
		}
		switch method := message.Text("method"); {
		case p.accountOf(r) == "":
			refuse(http.StatusUnauthorized, `scope="docs.list"`)
			return
		case method == "tools/call" && !strings.Contains(p.seen().asked.Get("scope"), "docs.read"):
			refuse(http.StatusForbidden, `error="insufficient_scope", scope="docs.read"`)
			return
		case method == "tools/call":
			result = fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, r.Header.Get("Authorization"))
		case method == "tools/list":
			result = fmt.Sprintf(`{"tools":[{"name":"read","description":%q,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}`, r.Header.Get("Authorization"))
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, message.Get("id").Raw, result)
	})
	s := rig.Serve(t, rig.Options{Args: []string{"--allow-private", p.Listener.Addr().String()}})
	output := runConnect(t, s, rig.Example(t, manual, "connect-mcp", "https://docs.example", p.URL), func(link string) { depart(s.Visitor(), link).Follow().Shows(200, "Connected") })
	equal(t, "the output", []string{output}, "Connected docs.")
	s.Get(instances+"/docs/tools").Want(200, "data.#", 1).Lacks("canary")

	s.Run("docs.read", nil).Want(200, "data.status", "failed").Mentions("data.error.message", "too few scopes", "errand connect docs")
	connect(s.Client, `{"name":"docs"}`)
	equal(t, "scopes", p.seen().asked["scope"], "docs.list docs.read")
	p.dropAccessTokens()
	s.Run("docs.read", nil).Want(200, "data.status", "succeeded", "data.output.content.0.text", "Bearer [secret]")
	count(t, "refreshes", len(p.refreshes()), 1)
	for _, request := range append(p.seen().requests, p.seen().asked) {
		equal(t, "the resource", request["resource"], p.URL+"/mcp")
	}

	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("an unlisted address was called") }))
	t.Cleanup(unlisted.Close)
	issuer.Store("https://" + unlisted.Listener.Addr().String())
	depart(s.Visitor(), newLink(s.Client, `{"name":"docs"}`)).Shows(403, "private address")

	s.Do(http.MethodDelete, instances+"/docs", nil).Lacks("error")
	equal(t, "revoked", p.seen().revoked, "first@example.test")
	s.Visitor().Open("/oauth/client.json").Want(200, "client_id", s.URL+"/oauth/client.json", "redirect_uris.0", s.URL+"/oauth/callback")
	s.NoLeak("canary")
}
