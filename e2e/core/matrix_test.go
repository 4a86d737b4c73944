package core

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/door/api"
	"github.com/errand-run/errand/internal/door/compat"
)

// The columns of the table. agent may run every tool, deployer only deploy, app acts
// for its guest, and stranger owns another workspace and so meets another workspace's things.
var kinds = []string{"nobody", "owner", "admin", "member", "guest", "agent", "deployer", "app", "stranger"}

// Two more callers have an admin behind them, and must gain nothing by it. The admin's own agent gets the column of the
// workspace's agent. An MCP client's grant gets that of nobody, since it works only at /mcp.
var alike = []string{"agent", "nobody"}

const (
	//                 nobody owner admin member guest agent deployer app stranger
	anyone        = "401 200 200 200 200 200 200 200 200"
	admins        = "401 200 200 403 403 403 403 403 200"
	adminsCreate  = "401 201 201 403 403 403 403 403 201"
	adminsOnOurs  = "401 200 200 403 403 403 403 403 404"
	operator      = "401 200 403 403 403 403 403 403 403"
	teamSees      = "401 200 200 200 404 200 200 200 404"
	teamRuns      = "401 200 200 200 404 200 403 403 404"
	teamManaged   = "401 200 200 403 404 403 403 403 404"
	deployers     = "401 200 200 403 404 403 200 403 404"
	draftRunners  = "401 200 200 403 404 403 403 403 404"
	ownersOwn     = "401 200 200 200 200 404 404 200 200"
	ownersRun     = "401 200 200 200 200 404 404 200 403" // the stranger's workspace may not reach the loopback service
	hidden        = "401 404 404 404 404 404 404 404 404"
	adminsSee     = "401 200 200 404 404 404 404 404 404"
	adminsRefused = "401 403 403 404 404 404 404 404 404"
)

// attempt is a route used on one kind of thing. {name} in its path or body is a thing from things.
type attempt struct{ path, body, statuses string }

func onConnections(suffix, body, team, own string) []attempt {
	return []attempt{{"/connectors/instances/{team}" + suffix, body, team}, {"/connectors/instances/{own}" + suffix, body, own}, {"/connectors/instances/{theirs}" + suffix, body, hidden}}
}

func created(statuses string) string { return strings.ReplaceAll(statuses, "200", "201") }

func inEnvironment(suffix, body string) []attempt {
	return []attempt{{"/projects/{project}/environments/{environment}" + suffix, body, deployers}}
}

func decisions(verb string) []attempt {
	return []attempt{
		{"/executions/{waiting}/" + verb, "", adminsSee}, {"/executions/{theirWaiting}/" + verb, "", adminsRefused},
		{"/executions/{ownWaiting}/" + verb, "", "401 200 200 200 200 403 404 403 200"},
	}
}

func onDraft(family, id, verb, body string) []attempt {
	return []attempt{{"/" + family + "/" + id + "/" + verb + "?projectID={project}&environmentAlias=main", body, draftRunners}}
}

const consentToAgent = `{"automation":"agent","tool":"list_channels"}`

var table = map[string][]attempt{
	"GET /connectable":         {{"", "", anyone}},
	"GET /applications":        {{"", "", "401 200 200 403 403 403 403 200 200"}},
	"PUT /applications/{name}": {{"/applications/app", `{}`, "401 200 200 403 403 403 403 200 404"}},
	"GET /tools":               {{"", "", anyone}},
	"GET /tools/{name}":        {{"/tools/{project}.get", "", teamRuns}, {"/tools/{theirs}.list_channels", "", hidden}},
	"POST /executions": {
		{"", `{"tool":"{project}.get"}`, teamRuns}, {"", `{"tool":"{team}.list_channels"}`, teamRuns}, {"", `{"tool":"{project}.get","version":"draft"}`, draftRunners},
		{"", `{"tool":"{project}.admins_only"}`, "401 200 200 403 404 200 403 403 404"},
		{"", `{"tool":"{own}.list_channels"}`, ownersRun}, {"", `{"tool":"{theirs}.list_channels"}`, hidden},
	},
	"POST /scripts":                 {{"", `{"code":"return 1"}`, anyone}},
	"POST /decisions":               {{"", `{"tool":"{project}.get"}`, teamRuns}, {"", `{"tool":"{theirs}.list_channels"}`, hidden}},
	"GET /rules":                    {{"", "", admins}},
	"PUT /rules":                    {{"", "{}", admins}},
	"GET /rules/live":               {{"", "", admins}},
	"POST /rules/try":               {{"", `{"project":"{project}"}`, adminsOnOurs}},
	"POST /files":                   {{"/files?name=a.txt", "text", created(anyone)}},
	"GET /files":                    {{"", "", anyone}},
	"GET /files/{id}":               {{"/files/{ownFile}", "", anyone}, {"/files/{theirFile}", "", hidden}},
	"DELETE /files/{id}":            {{"/files/{ownFile}", "", anyone}, {"/files/{theirFile}", "", hidden}},
	"GET /executions":               {{"", "", anyone}},
	"GET /executions/{id}":          {{"/executions/{waiting}", "", adminsSee}, {"/executions/{theirWaiting}", "", adminsSee}, {"/executions/{ownWaiting}", "", "401 200 200 200 200 200 404 200 200"}},
	"GET /executions/{id}/output":   {{"/executions/{unknown}/output", "", adminsSee}, {"/executions/{theirOutput}/output", "", hidden}},
	"POST /executions/{id}/approve": decisions("approve"),
	"POST /executions/{id}/deny":    decisions("deny"),
	"POST /executions/{id}/cancel":  {{"/executions/{waiting}/cancel", "", adminsRefused}, {"/executions/{ownWaiting}/cancel", "", "401 200 200 200 200 200 404 200 200"}},
	"POST /executions/{id}/settle":  {{"/executions/{unknown}/settle", `{"outcome":"done"}`, adminsSee}, {"/executions/{theirOutput}/settle", `{"outcome":"done"}`, adminsRefused}},
	"POST /executions/{id}/approval-link": {
		{"/executions/{waiting}/approval-link", "", created(adminsSee)}, {"/executions/{theirWaiting}/approval-link", "", adminsRefused},
	},
	"GET /stats": {{"", "", admins}},

	"GET /connectors":           {{"", "", anyone}},
	"GET /connectors/{name}":    {{"/connectors/slack", "", anyone}},
	"PUT /connectors/{name}":    {{"/connectors/gmail", `{"enabled":true}`, admins}},
	"GET /connectors/instances": {{"", "", anyone}},
	"POST /connectors/instances": {
		{"", `{"name":"{fresh}","connector":"slack","scope":"team"}`, adminsCreate},
		{"", `{"name":"{fresh}","connector":"slack","scope":"personal"}`, "401 201 201 201 201 403 403 201 201"},
	},
	"GET /connectors/instances/{id}":                         onConnections("", "", teamSees, ownersOwn),
	"PATCH /connectors/instances/{id}":                       onConnections("", `{"enabled":true}`, teamManaged, ownersOwn),
	"DELETE /connectors/instances/{id}":                      onConnections("", "", teamManaged, ownersOwn),
	"POST /connectors/instances/{id}/test":                   onConnections("/test", "", teamManaged, ownersOwn),
	"GET /connectors/instances/{id}/tools":                   onConnections("/tools", "", teamSees, ownersOwn),
	"PATCH /connectors/instances/{id}/tools/{toolId}":        onConnections("/tools/list_users", `{"isActive":true}`, teamManaged, ownersOwn),
	"POST /connectors/instances/{id}/tools/{toolId}/execute": onConnections("/tools/list_channels/execute", `{"input":{}}`, teamRuns, ownersRun),
	"GET /connectors/instances/{id}/consents":                onConnections("/consents", "", "401 400 400 403 404 403 403 403 404", ownersOwn),
	"POST /connectors/instances/{id}/consents":               onConnections("/consents", consentToAgent, "401 400 400 403 404 403 403 403 404", "401 201 201 201 201 404 404 201 404"),
	"DELETE /connectors/instances/{id}/consents/{consentId}": {{"/connectors/instances/{theirs}/consents/{theirConsent}", "", hidden}, {"/connectors/instances/{own}/consents/{theirConsent}", "", hidden}},

	"POST /connect-links": {{"", `{"connector":"slack","name":"{fresh}"}`, "401 201 201 201 201 403 403 201 201"}},

	"GET /projects":                         {{"", "", anyone}},
	"POST /projects/{project}/apply":        {{"/projects/shop/apply", `{"project":{"name":"shop"},"dryRun":true}`, "401 200 200 403 403 403 200 403 200"}, {"/projects/other/apply", `{"project":{"name":"other"},"dryRun":true}`, admins}},
	"GET /projects/{project}/environments":  {{"/projects/{project}/environments", "", teamSees}},
	"POST /projects/{project}/environments": {{"/projects/{project}/environments", `{"alias":"{fresh}"}`, created(deployers)}},

	"DELETE /projects/{project}/environments/{environment}":                inEnvironment("", ""),
	"GET /projects/{project}/environments/{environment}/diff":              inEnvironment("/diff", ""),
	"POST /projects/{project}/environments/{environment}/publish":          inEnvironment("/publish", ""),
	"POST /projects/{project}/environments/{environment}/rollback":         inEnvironment("/rollback", `{"release":1}`),
	"GET /projects/{project}/environments/{environment}/releases":          inEnvironment("/releases", ""),
	"GET /projects/{project}/environments/{environment}/secrets":           inEnvironment("/secrets", ""),
	"PUT /projects/{project}/environments/{environment}/secrets/{name}":    inEnvironment("/secrets/unset", `{"value":"a value"}`),
	"DELETE /projects/{project}/environments/{environment}/secrets/{name}": inEnvironment("/secrets/shop_key", ""),

	"POST /login":           {{"", `{"email":"{fresh}@example.test","password":"wrong"}`, "401 401 401 401 401 401 401 401 401"}},
	"GET /login":            {{"", "", "200 200 200 200 200 200 200 200 200"}},
	"POST /login/terminal":  {{"", `{"code":"guessed","verifier":"guessed"}`, "401 401 401 401 401 401 401 401 401"}},
	"POST /logout":          {{"", "", "401 403 200 200 200 403 403 403 200"}},
	"GET /me":               {{"", "", anyone}},
	"PUT /me/password":      {{"", `{"current":"wrong","password":"short"}`, "401 400 400 400 403 403 403 403 400"}},
	"POST /password-resets": {{"", `{"code":"guessed","password":"long enough"}`, "404 404 404 404 404 404 404 404 404"}},
	"GET /workspaces":       {{"", "", anyone}},
	"POST /workspaces":      {{"", `{"name":"{fresh}"}`, "401 201 201 201 403 403 403 403 201"}},
	"GET /invites":          {{"", "", admins}},
	"POST /invites":         {{"", `{"email":"{fresh}@example.test"}`, adminsCreate}, {"", `{"email":"{fresh}@example.test","role":"owner"}`, "401 201 403 403 403 403 403 403 201"}},
	"DELETE /invites/{id}":  {{"/invites/{invite}", "", adminsOnOurs}},
	"POST /invites/accept":  {{"", `{"code":"guessed","password":"long enough"}`, "404 404 404 404 404 404 404 404 404"}},
	"GET /people":           {{"", "", admins}},
	"PATCH /people/{id}": {
		{"/people/{other}", `{"role":"member"}`, adminsOnOurs}, {"/people/owner@localhost", `{"role":"member"}`, "401 409 403 403 403 403 403 403 404"},
	},
	"DELETE /people/{id}":          {{"/people/{guest}", "", adminsOnOurs}, {"/people/owner@localhost", "", "401 409 403 403 403 403 403 403 404"}},
	"POST /people/{id}/reset-link": {{"/people/{other}/reset-link", "", created(adminsOnOurs)}, {"/people/owner@localhost/reset-link", "", "401 403 403 403 403 403 403 403 404"}},
	"GET /people/{id}/tokens":      {{"/people/{other}/tokens", "", adminsOnOurs}},
	"GET /groups":                  {{"", "", admins}},
	"GET /groups/{name}":           {{"/groups/{group}", "", adminsOnOurs}},
	"PUT /groups/{name}":           {{"/groups/{fresh}", `{"members":[]}`, admins}},
	"DELETE /groups/{name}":        {{"/groups/{group}", "", adminsOnOurs}},
	"GET /guests":                  {{"", "", "401 200 200 403 403 403 403 200 200"}},
	"POST /guests/{userId}/tokens": {{"/guests/{fresh}/tokens", "", "401 201 201 403 403 403 403 201 201"}},
	"DELETE /guests/{userId}":      {{"/guests/{guest}", "", "401 200 200 403 403 403 403 404 404"}},

	"GET /tokens":               {{"", "", "401 200 200 200 403 403 403 403 200"}},
	"POST /tokens":              {{"", `{"automation":"{fresh}","tools":["*"]}`, "401 201 201 201 403 403 403 403 201"}, {"", `{"automation":"{fresh}","draft":true}`, adminsCreate}, {"", `{"automation":"agent"}`, "401 201 201 201 403 403 403 403 201"}},
	"DELETE /tokens/{id}":       {{"/tokens/{token}", "", "401 200 200 404 403 403 403 403 404"}},
	"GET /notifiers":            {{"", "", "401 200 200 200 200 403 403 200 200"}},
	"POST /notifiers":           {{"", `{"url":"{service}/echo/hook","scope":"team"}`, adminsCreate}},
	"DELETE /notifiers/{id}":    {{"/notifiers/{notifier}", "", adminsSee}},
	"GET /events":               {{"", "", admins}},
	"GET /audit":                {{"", "", admins}},
	"POST /checks":              {{"", "", operator}},
	"POST /keys/master/rotate":  {{"", "", operator}},
	"POST /keys/signing/rotate": {{"", "", operator}},

	"POST /function/{id}/execute":    onDraft("function", "total", "execute", `{"inputs":{"price":"1","quantity":"1"}}`),
	"GET /function/{id}/schema":      onDraft("function", "total", "schema", ""),
	"POST /api-tool/{id}/execute":    onDraft("api-tool", "admins_only", "execute", ""),
	"GET /api-tool/{id}/schema":      onDraft("api-tool", "admins_only", "schema", ""),
	"POST /integration/{id}/execute": onDraft("integration", "slack", "execute", `{"toolName":"list_channels"}`),
	"GET /integration/{id}/schema":   onDraft("integration", "slack", "schema", ""),
	"POST /mcp-tool/{id}/execute":    {{"/mcp-tool/{theirs}.x/execute?projectID={project}&environmentAlias=main", "", "401 404 404 403 404 403 403 403 404"}},
	"GET /mcp-tool/{id}/schema":      {{"/mcp-tool/{theirs}.x/schema?projectID={project}&environmentAlias=main", "", "401 404 404 403 404 403 403 403 404"}},
}

// things makes what an attempt acts on, anew each time since the attempt may use it up.
func things(w *world) map[string]func(kind string, c rig.Client) string {
	other, asker, otherApp := w.person("member"), w.person("member"), w.agent(`"guests":true`)
	theirs := connect(other, "theirs", "other")
	automation(w.Client, "confidant", `"tools":["*"]`)
	consent := other.Post(instances+"/theirs/consents", `{"automation":"confidant","tool":"list_channels"}`).Want(201).Text("data.id")
	projectID := w.Get(v1 + "/projects").Text("data.0.id")
	id := func(r *rig.Response) string { return r.Text("data.id") }
	const message = `{"channel":"C1","text":"x"}`
	own := func(kind string, c rig.Client) string {
		if kind == "nobody" || kind == "agent" || kind == "deployer" {
			return "none"
		}
		return connect(c, fresh("own"), kind)
	}
	fixed := func(value string) func(string, rig.Client) string {
		return func(string, rig.Client) string { return value }
	}
	return map[string]func(string, rig.Client) string{
		"project": fixed(projectID), "theirs": fixed(theirs), "theirConsent": fixed(consent), "other": fixed(idOf(other)), "service": fixed(w.service.URL),
		"own":   own,
		"fresh": func(string, rig.Client) string { return fresh("name") },
		"team": func(string, rig.Client) string {
			return id(w.Post(instances, rig.Object{"name": fresh("team"), "connector": "slack", "scope": "team", "credentials": rig.Object{"token": slackToken}}).Want(201))
		},
		"environment": func(string, rig.Client) string {
			made := id(w.Post(v1+"/projects/shop/environments", rig.Object{"alias": fresh("env")}).Want(201))
			w.Do(http.MethodPut, v1+"/projects/shop/environments/"+made+"/secrets/shop_key", `{"value":"a value"}`).Want(200)
			w.Post(v1+"/projects/shop/environments/"+made+"/publish", nil).Want(200)
			return made
		},
		"waiting":      func(string, rig.Client) string { return id(asker.Run("shop.gated", `{"id":"matrix"}`).Want(202)) },
		"ownFile":      func(_ string, c rig.Client) string { return cmp.Or(id(c.Post(v1+"/files", "text")), "none") },
		"theirFile":    fixed(id(other.Post(v1+"/files", "text").Want(201))),
		"theirWaiting": func(string, rig.Client) string { return id(other.Run("theirs.send_message", message).Want(202)) },
		"ownWaiting": func(kind string, c rig.Client) string {
			if kind == "agent" {
				return id(c.Run("shop.gated", `{"id":"matrix"}`).Want(202))
			} else if on := own(kind, c); on != "none" {
				return id(c.Run(on+".send_message", message).Want(202))
			}
			return "none"
		},
		"unknown": func(string, rig.Client) string {
			return id(keyed(asker, fresh("key")).Run("shop.post", `{"do":"status-500","id":"matrix"}`).Want(200))
		},
		"theirOutput": func(string, rig.Client) string {
			return id(keyed(other, fresh("key")).Run("theirs.list_channels", nil).Want(200))
		},
		"invite": func(string, rig.Client) string {
			email := fresh("invited") + "@example.test"
			w.Post(v1+"/invites", rig.Object{"email": email}).Want(201)
			return w.Get(v1 + "/invites").Text(`data.#(email=="` + email + `").id`)
		},
		"guest": func(string, rig.Client) string {
			return otherApp.Post(v1+"/guests/"+fresh("guest")+"/tokens", nil).Want(201).Text("data.personId")
		},
		"group": func(string, rig.Client) string {
			return w.Do(http.MethodPut, v1+"/groups/"+fresh("group"), `{"members":[]}`).Want(200).Text("data.name")
		},
		"token": func(string, rig.Client) string {
			_, made := automation(w.Client, fresh("agent"), `"tools":[]`)
			return id(made)
		},
		"notifier": func(string, rig.Client) string {
			for _, old := range w.Get(v1 + "/notifiers").Strings("data.#.id") {
				w.Do(http.MethodDelete, v1+"/notifiers/"+old, nil).Want(200)
			}
			return id(w.Post(v1+"/notifiers", rig.Object{"url": w.service.URL + "/echo/hook"}).Want(201))
		},
	}
}

func callers(w *world) []rig.Client {
	agent, _ := automation(w.Client, "agent", `"tools":["*"]`)
	app, _ := automation(w.Client, "app", `"guests":true`)
	guestName := fresh("guest")
	guest := w.As(app.Post(v1+"/guests/"+guestName+"/tokens", nil).Want(201).Text("data.token"))
	founder := w.person("member")
	stranger := founder.With("X-Workspace", founder.Post(v1+"/workspaces", `{"name":"elsewhere"}`).Want(201).Text("data.id"))
	stranger.Do(http.MethodPut, v1+"/connectors/slack", rig.Object{"settings": rig.Object{"baseUrl": w.service.URL + "/slack"}}).Want(200)
	admin := w.person("admin")
	ownAgent, _ := automation(admin, "own", `"personal":true,"tools":["*"]`)
	return []rig.Client{
		w.As(""), w.Client, admin, w.person("member"), guest, agent, w.agent(`"deploy":["shop"]`),
		app.With("Errand-User", guestName), stranger, ownAgent, grantOf(w, admin),
	}
}

// grantOf signs an MCP client in as a person, with everything ticked.
func grantOf(w *world, person rig.Client) rig.Client {
	verifier := oauth2.GenerateVerifier()
	id := w.Post("/oauth/register", `{"redirect_uris":["http://127.0.0.1:9/callback"]}`).Want(201).Text("client_id")
	page := "/oauth/authorize?response_type=code&code_challenge_method=S256&client_id=" + id +
		"&code_challenge=" + oauth2.S256ChallengeFromVerifier(verifier)
	code := browserOf(w, emailOf(person)).Open(page).Submit("Allow", "do", "allow").Location().Query().Get("code")
	form := url.Values{"grant_type": {"authorization_code"}, "client_id": {id}, "code": {code}, "code_verifier": {verifier}}
	tokens := w.With("Content-Type", "application/x-www-form-urlencoded").Post("/oauth/token", form.Encode()).Want(200)
	grant := w.As(tokens.Text("access_token"))
	grant.Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Want(200)
	return grant
}

func TestEveryCallerOnEveryRoute(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	makers, clients := things(w), callers(w)
	var routes [][3]string
	for _, route := range api.Routes() {
		routes = append(routes, [3]string{route.Method, api.Prefix, route.Path})
	}
	for family := range compat.Families {
		routes = append(routes, [3]string{http.MethodPost, compat.Prefix, "/" + family + "/{id}/execute"}, [3]string{http.MethodGet, compat.Prefix, "/" + family + "/{id}/schema"})
	}
	for _, route := range routes {
		method, prefix, pattern := route[0], route[1], route[2]
		attempts := table[method+" "+pattern]
		if len(attempts) == 0 {
			t.Errorf("%s %s has no row in the table", method, pattern)
		}
		for _, a := range attempts {
			var got []string
			for i, kind := range slices.Concat(kinds, alike) {
				path, body := cmp.Or(a.path, pattern), a.body
				for name, thing := range makers {
					if mark := "{" + name + "}"; strings.Contains(path+body, mark) {
						made := thing(kind, clients[i])
						path, body = strings.ReplaceAll(path, mark, made), strings.ReplaceAll(body, mark, made)
					}
				}
				answer := clients[i].Do(method, prefix+path, body).Lacks("canary")
				got = append(got, fmt.Sprint(answer.Status))
				if strings.Contains(a.path, "instances/{theirs}") && answer.Status == http.StatusNotFound {
					answer.Want(404, "@this", `{"error":{"code":"NOT_FOUND","message":"Connector instance not found"}}`)
				}
			}
			want := strings.Fields(a.statuses)
			for _, kind := range alike {
				want = append(want, want[slices.Index(kinds, kind)])
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s %s %s\n      %v\n got: %s\nwant: %s", method, cmp.Or(a.path, pattern), a.body, kinds, got, want)
			}
		}
		if pattern == "/logout" {
			clients = callers(w)
		}
	}
}
