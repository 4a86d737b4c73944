package console_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/rawjson"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	owner    = "dana@example.com"
	password = "a long password"
	// canary is every credential of the shop.
	canary    = "canary-4f9a17c2"
	instances = "/api/v1/connectors/instances"
)

func found(t testing.TB, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("nothing matches %s in\n%s", pattern, text)
	}
	return match[len(match)-1]
}

func recoveryPath(t testing.TB, s *rig.Server) string {
	t.Helper()
	return found(t, `/reset/\w+`, s.CLI("recover", "--data", s.DataDir).Want(0).Stdout)
}

// serve starts a server, and a browser in which the owner has set a password.
func serve(t testing.TB, options rig.Options) (*rig.Server, rig.Visitor) {
	t.Helper()
	options.Args = append(rig.AllowLoopback("--owner-email", owner, "--rate-limit", "100000"), options.Args...)
	s := rig.Serve(t, options)
	dana := s.Visitor()
	dana.Open(recoveryPath(t, s)).Submit("New password", "password", password).Follow().Shows(200, "<h1>Tools</h1>")
	return s, dana
}

const manifest = `project: shop
approval: writes
variables: {region: REGION}
secrets:
  shop_key: {env: SHOP_KEY, hosts: [127.0.0.1]}
  courier_key: {}
functions:
  total:
    file: total.js
    description: |-
      Price an order, with its discount.PLANTED
    effect: read
    inputs:
      price: {type: number, description: The price of one item}
      quantity: {type: number}
      coupon:
        default: none
        description: |-
          A discount code.PLANTED
    outputs: [total, coupon]
apiTools:
  find_order:
    description: Look up an order by its number.
    url: SERVICE/orders/{id}
    headers: {Authorization: "Bearer {key}"}
    inputs: [id]
    secrets: {key: shop_key}
  refund:
    description: Pay an order back.
    method: POST
    url: SERVICE/refunds
    json: {order: "{order}"}
    inputs: [order]
    requiresApproval: false
connections:
  chat:
    connector: slack
    settings: {baseUrl: SERVICE}
    credentials: {token: "{shop_key}"}
`

const total = `export default function main({inputVars: {price, quantity, coupon}}) {
  console.log("Coupon: " + coupon);
  if (quantity < 1) throw new Error("Nothing to price with the coupon " + coupon);
  return {outputVars: {total: Number(price) * quantity, coupon}};
}`

// shop is a workspace with something on every page.
type shop struct {
	*rig.Server
	dana  rig.Visitor
	agent rig.Client
	// planted ends every text that a tool, a service or a caller controls.
	planted, service string

	mu   sync.Mutex
	sent []string
}

func openShop(t testing.TB, planted string) *shop {
	t.Helper()
	s := &shop{planted: planted}
	service := httptest.NewServer(s)
	t.Cleanup(service.Close)
	s.service = service.URL
	s.Server, s.dana = serve(t, rig.Options{Files: rig.Files{"total.js": total}, Env: []string{"SHOP_KEY=" + canary}})
	s.apply("eu", "--publish")
	s.Do(http.MethodPut, "/api/v1/connectors/gmail", rig.Object{"settings": rig.Object{"baseUrl": s.service}}).Want(200)
	s.Post(instances, rig.Object{"name": "mail", "connector": "gmail", "credentials": rig.Object{"token": canary}}).Want(201, "data.status", "active")
	token := s.Post("/api/v1/tokens", rig.Object{"automation": "support-agent", "tools": []string{"shop.*", "chat.*", "mail.*"}}).Want(201)
	s.Post(instances+"/mail/consents", `{"automation": "support-agent", "tool": "send_email"}`).Want(201)
	s.agent = s.As(token.Text("data.token"))
	return s
}

func (s *shop) apply(region string, flags ...string) {
	s.Write(rig.Files{"errand.yaml": strings.NewReplacer("SERVICE", s.service, "PLANTED", s.planted, "REGION", string(rawjson.Quote(region))).Replace(manifest)})
	s.CLI(append([]string{"apply"}, flags...)...).Want(0)
}

// ServeHTTP is Slack, Gmail, the shop's own API and an MCP server.
func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	text := func(words string) []byte { return rawjson.Quote(words + s.planted) }
	switch r.URL.Path {
	case "/auth.test":
		fmt.Fprintf(w, `{"ok": true, "user": "shopbot", "team": %s}`, text("Example Shop"))
	case "/gmail/v1/users/me/settings/sendAs":
		fmt.Fprintf(w, `{"sendAs": [{"isPrimary": true, "sendAsEmail": %s}]}`, text(owner))
	case "/chat.postMessage", "/gmail/v1/users/me/messages/send":
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sent = append(s.sent, string(body))
		fmt.Fprintf(w, `{"ok": true, "id": %s}`, text("sent-18c2"))
	case "/orders/1042":
		fmt.Fprintf(w, `{"id": 1042, "state": %s}`, text("shipped"))
	case "/refunds":
		w.WriteHeader(http.StatusInternalServerError)
		fmt.Fprintf(w, `{"message": %s}`, text("The bank did not answer"))
	case "/mcp":
		s.serveMCP(w, rig.JSON(body), text)
	default:
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprintf(w, `{"message": %s}`, text("No such order"))
	}
}

func (s *shop) serveMCP(w http.ResponseWriter, request rig.JSON, text func(string) []byte) {
	answer := `"error": {"code": -32601, "message": "No such method"}`
	switch request.Text("method") {
	case "initialize":
		answer = `"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "docs", "version": "1"}}`
	case "tools/list":
		answer = fmt.Sprintf(`"result": {"tools": [{"name": "search", "description": %s, "annotations": {"readOnlyHint": true}, "inputSchema": {"type": "object",
			"properties": {%s: {"type": "string", "description": %s, "default": %[4]s}, "section": {"enum": [%[4]s]}}}}, {"name": %s, "inputSchema": {"type": "object"}}]}`,
			text("Search the manual."), text("words"), text("What to look for."), text("returns"), text("index"))
	case "tools/call":
		answer = fmt.Sprintf(`"result": {"content": [{"type": "text", "text": %s}]}`, text("Returns are free."))
	}
	if id := request.Get("id"); id.Exists() {
		fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, %s}`, id.Raw, answer)
	} else {
		w.WriteHeader(http.StatusAccepted)
	}
}

func (s *shop) sentCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sent)
}

// askToMail has the agent ask to send an email from the owner's account, and returns the call's id.
func (s *shop) askToMail() string {
	return s.agent.With("Errand-User", owner).Run("mail.send_email", rig.Object{
		"to": "ana@example.com", "bcc": []string{"records@example.com"}, "subject": "Your order 1042 is on its way" + s.planted,
		"body": "Hello Ana,\n\nYour order left our warehouse this morning, and should reach you on Thursday. We have refunded the postage, as promised.\n\nKind regards,\nExample Shop" + s.planted,
	}).Want(202).Text("data.id")
}

func (s *shop) askToPost(text string) string {
	return s.agent.Run("chat.send_message", rig.Object{"channel": "C0123456789", "text": text}).Want(202).Text("data.id")
}

// place is a page. Its name is that of its screenshot.
type place struct{ name, path string }

// emptyPlaces are the pages that a new workspace has.
var emptyPlaces = []place{
	{"tools", "/tools"}, {"approvals", "/approvals"}, {"connections", "/connections"}, {"history", "/history"}, {"charts", "/history/charts"},
	{"projects", "/projects"}, {"tokens", "/tokens"}, {"people", "/people"}, {"guests", "/people/guests"}, {"notifiers", "/notifiers"}, {"audit", "/audit"},
	{"rules", "/rules"},
}

// fill makes calls and changes of every kind, and lists all the pages.
func (s *shop) fill() []place {
	id := func(r *rig.Response) string { return r.Header.Get("Errand-Execution-Id") }
	path := func(r *rig.Response) string { return strings.TrimPrefix(r.Want(201).Text("data.url"), s.URL) }
	s.Post(instances, rig.Object{"name": "docs", "connector": "mcp", "scope": "team", "settings": rig.Object{"url": s.service + "/mcp"}}).Want(201, "data.status", "active")
	s.Post(instances, rig.Object{"name": "code", "connector": "github", "scope": "team", "settings": rig.Object{"baseUrl": s.service}}).Want(201, "data.status", "pending")
	s.apply("uk", "--publish")
	s.apply("us" + s.planted)
	s.Post("/api/v1/projects/shop/environments", `{"alias": "staging"}`).Want(201)
	s.Post("/api/v1/notifiers", rig.Object{"url": s.service + "/hook", "scope": "personal"}).Want(201)
	s.Post("/api/v1/workspaces", rig.Object{"name": "Side project" + s.planted}).Want(201)
	member := s.Post("/api/v1/invites", `{"email": "sam@example.com"}`).Want(201)
	s.As("").Post("/api/v1/invites/accept", rig.Object{"code": member.Text("data.code"), "password": password}).Want(201)
	app := s.As(s.Post("/api/v1/tokens", rig.Object{"automation": "storefront" + s.planted, "guests": true, "tools": []string{"*", "a." + s.planted}}).Want(201).Text("data.token"))
	app.Post("/api/v1/guests/customer-7/tokens", nil).Want(201)

	app.Run("shop.find_order", `{"id": "1042"}`).Want(200, "data.status", "succeeded")
	app.Run("shop.find_order", `{"id": "7"}`).Want(200, "data.status", "failed")
	refused := id(app.Run("shop.totl"+s.planted, rig.Object{"price" + s.planted: 1}).Want(404))
	threw := id(s.agent.With("Idempotency-Key", "threw").Run("shop.total", rig.Object{"price": 1, "quantity": 0, "coupon": "SPRING" + s.planted}).Want(200, "data.status", "failed"))
	priced := id(s.agent.With("Idempotency-Key", "priced").Run("shop.total", rig.Object{"price": 19.5, "quantity": 3, "coupon": "SPRING" + s.planted}).Want(200))
	searched := id(s.With("Idempotency-Key", "searched").Run("docs.search", nil).Want(200, "data.status", "succeeded"))
	unknown := id(app.Run("shop.refund", rig.Object{"order": "1042" + s.planted}).Want(200, "data.status", "unknown"))
	settled := id(s.agent.Run("shop.refund", `{"order": "1017"}`).Want(200))
	s.Post("/api/v1/executions/"+settled+"/settle", rig.Object{"outcome": "done", "note": "The bank lists it" + s.planted}).Want(200)
	approved, denied := s.askToPost("Order 1017 was refunded."+s.planted), s.askToPost("Everything is free today!")
	s.Post("/api/v1/executions/"+approved+"/approve", nil).Want(200, "data.status", "succeeded")
	s.Post("/api/v1/executions/"+denied+"/deny", rig.Object{"reason": "It is not" + s.planted}).Want(200)
	waiting := s.askToMail()
	app.Run("chat.send_message", rig.Object{"channel": "C0123456789", "text": "Stock of item 88 is low." + s.planted,
		"blocks": []rig.Object{{"type": "section", "text" + s.planted: rig.Object{"type": "mrkdwn", "text": "*Stock* is low"}}}}).Want(202)

	assistant := s.Post("/oauth/register", rig.Object{"client_name": "Desk" + s.planted, "redirect_uris": []string{"http://127.0.0.1:9/callback"}})
	request := "?response_type=code&code_challenge_method=S256&code_challenge=" + strings.Repeat("A", 43) + "&client_id=" + assistant.Text("client_id")

	return append([]place{
		{"authorize", "/oauth/authorize" + request}, {"terminal", "/sign-in/terminal"},
		{"tool", "/tools/shop.total"}, {"tool-mail", "/tools/mail.send_email"}, {"tool-mcp", "/tools/docs.search"},
		{"approval", "/approvals/" + waiting}, {"approved", "/approvals/" + approved}, {"denied", "/approvals/" + denied},
		{"approval-link", path(s.Post("/api/v1/executions/"+waiting+"/approval-link", nil))},
		{"call", "/history/" + priced}, {"call-threw", "/history/" + threw}, {"call-mcp", "/history/" + searched}, {"call-refused", "/history/" + refused},
		{"call-unknown", "/history/" + unknown}, {"call-settled", "/history/" + settled},
		{"connection-file", "/connections/chat"}, {"connection-own", "/connections/mail"}, {"connection-mcp", "/connections/docs"}, {"connection-pending", "/connections/code"},
		{"catalog", "/connections/new"}, {"new-slack", "/connections/new/slack"}, {"new-sql", "/connections/new/sql"}, {"connector", "/connections/settings/slack"},
		{"connect-link", path(s.Post("/api/v1/connect-links", `{"name": "mail", "consents": [{"automation": "support-agent", "tool": "search_emails"}]}`))},
		{"environment", "/projects/shop/main"}, {"account", "/account"}, {"sign-in", "/sign-in"}, {"groups", "/people/groups"},
		{"invite", path(s.Post("/api/v1/invites", `{"email": "lee@example.com", "role": "admin"}`))},
		{"reset", path(s.Post("/api/v1/people/sam@example.com/reset-link", nil))},
	}, emptyPlaces...)
}
