//go:build long

package catalog

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/testserver"
	"github.com/errand-run/errand/internal/tool"
)

// officialClient is a vendor's own npm package. Each call is an action, its input, and the same call in JavaScript.
type officialClient struct {
	npm string
	// setUp makes the client from the constants origin and token.
	setUp, reply string
	calls        [][3]string
	// lacks are the actions that the client has no method for.
	lacks []string
}

const salesforceID = "001000000000001AAA"

var officialClients = map[string]officialClient{
	"salesforce": {
		npm: "jsforce@3.10.26",
		setUp: `import jsforce from "jsforce";
			const sf = new jsforce.Connection({instanceUrl: origin, accessToken: token, version: "64.0"});`,
		reply: `{"done":true,"records":[],"totalSize":0,"fields":[],"id":"1","success":true}`,
		calls: [][3]string{
			{"query", `{"soql":"SELECT Id FROM Lead"}`, `sf.query("SELECT Id FROM Lead")`},
			{"query", `{"soql":"SELECT Id FROM Lead","cursor":"01g-200"}`, `sf.queryMore("/services/data/v64.0/query/01g-200")`},
			{"find_records", `{"object":"Lead","field":"Name","value":"O'Neil","fields":["Id"]}`,
				`sf.sobject("Lead").find({Name: "O'Neil"}, ["Id"]).sort("-CreatedDate").limit(20)`},
			{"search", `{"text":"a-b"}`, `sf.search("FIND {a\\-b} IN ALL FIELDS RETURNING Contact(Id, Name, Email, Phone), " +
				"Lead(Id, Name, Email, Company, Status), Account(Id, Name), Opportunity(Id, Name, StageName), " +
				"Case(Id, CaseNumber, Subject, Status) LIMIT 20")`},
			{"get_record", `{"object":"Case","id":"$id"}`, `sf.sobject("Case").retrieve("$id")`},
			{"list_fields", `{"object":"Case"}`, `sf.describe("Case")`},
			{"create_contact", `{"LastName":"A","fields":{"B__c":1}}`, `sf.sobject("Contact").create({LastName: "A", B__c: 1})`},
			{"update_contact", `{"id":"$id","Email":"a@b"}`, `sf.sobject("Contact").update({Id: "$id", Email: "a@b"})`},
			{"create_lead", `{"LastName":"A","Company":"B"}`, `sf.sobject("Lead").create({LastName: "A", Company: "B"})`},
			{"update_lead", `{"id":"$id","Status":"S"}`, `sf.sobject("Lead").update({Id: "$id", Status: "S"})`},
			{"create_case", `{"Subject":"A"}`, `sf.sobject("Case").create({Subject: "A"})`},
			{"update_case", `{"id":"$id","Status":"S"}`, `sf.sobject("Case").update({Id: "$id", Status: "S"})`},
			{"add_case_comment", `{"id":"$id","CommentBody":"A"}`, `sf.sobject("CaseComment").create({ParentId: "$id", CommentBody: "A"})`},
			{"create_record", `{"object":"Task","fields":{"Subject":"A"}}`, `sf.sobject("Task").create({Subject: "A"})`},
			{"update_record", `{"object":"Task","id":"$id","fields":{"A":null}}`, `sf.sobject("Task").update({Id: "$id", A: null})`},
			{"delete_record", `{"object":"Task","id":"$id"}`, `sf.sobject("Task").destroy("$id")`},
		},
	},
	"airtable": {
		npm: "airtable@0.12.2",
		setUp: `import Airtable from "airtable";
			const table = new Airtable({endpointUrl: origin, apiKey: token}).base("app1")("To do/now");`,
		reply: `{"records":[],"id":"rec1"}`,
		calls: [][3]string{
			{"list_records", `{$table,"filterByFormula":"{A}","view":"V","fields":["A"],"sort":[{"field":"A","direction":"desc"}]}`,
				`table.select({method: "post", filterByFormula: "{A}", view: "V", fields: ["A"], pageSize: 25,
					sort: [{field: "A", direction: "desc"}]}).firstPage()`},
			{"find_records", `{$table,"field":"A","value":"b"}`,
				`table.select({method: "post", filterByFormula: "({A} & '') = \"b\"", pageSize: 25}).firstPage()`},
			{"get_record", `{$table,"recordId":"rec1"}`, `table.find("rec1")`},
			{"create_records", `{$table,"records":[{"fields":{"A":1}}],"typecast":true}`, `table.create([{fields: {A: 1}}], {typecast: true})`},
			{"update_records", `{$table,"records":[{"id":"rec1","fields":{"A":1}}]}`, `table.update([{id: "rec1", fields: {A: 1}}])`},
			{"save_records", `{$table,"records":[{"fields":{"A":1}}],"matchOn":["A"]}`,
				`table.update([{fields: {A: 1}}], {performUpsert: {fieldsToMergeOn: ["A"]}})`},
			{"delete_records", `{$table,"recordIds":["rec1","rec2"]}`, `table.destroy(["rec1", "rec2"])`},
		},
		lacks: []string{"list_bases", "list_tables"},
	},
	"confluence": {
		npm: "confluence.js@3.2.0",
		// The client checks each reply against a schema, which the stand-in's does not fit.
		setUp: `import {createV1Client, createV2Client} from "confluence.js";
			const options = {host: origin, auth: {type: "bearer", token}}, v1 = createV1Client(options), v2 = createV2Client(options);
			const send = async (...calls) => { for (const call of calls) await call().catch(() => {}); };
			const read = () => v2.page.getPageById({id: 1, bodyFormat: "storage"});
			const save = (title, value) => () => v2.page.updatePage({id: 1, body: {
				id: "1", status: "current", title, body: {representation: "storage", value}, version: {number: 8}}});`,
		calls: [][3]string{
			{"search_pages", `{"query":"a","space":"B","cursor":"cursor=c&next=true&start=25"}`, `send(() => v1.search.searchByCQL({
				cql: 'type = page AND text ~ "a" AND space = "B"', excerpt: "indexed", limit: 25, cursor: "c", next: true, start: 25}))`},
			{"list_spaces", `{"cursor":"c"}`, `send(() => v2.space.getSpaces({limit: 25, cursor: "c"}))`},
			{"list_children", `{"pageId":"1"}`, `send(() => v2.children.getPageDirectChildren({id: 1, limit: 25}))`},
			{"get_page", `{"pageId":"1"}`, `send(read)`},
			{"create_page", `{"space":"B","title":"T","body":"a","parentId":"2"}`, `send(() => v2.space.getSpaces({keys: ["B"]}),
				() => v2.page.createPage({body: {spaceId: "9", status: "current", title: "T", parentId: "2",
					body: {representation: "storage", value: "<p>a</p>"}}}))`},
			{"update_page", `{"pageId":"1","title":"T"}`, `send(read, save("T", "<p>some_find</p>"))`},
			{"append_to_page", `{"pageId":"1","body":"a"}`, `send(read, save("Plan", "<p>some_find</p><p>a</p>"))`},
			{"replace_in_page", `{"pageId":"1","find":"find","replace":"a"}`, `send(read, save("Plan", "<p>some_a</p>"))`},
			{"trash_page", `{"pageId":"1"}`, `send(() => v2.page.deletePage({id: 1}))`},
			{"list_comments", `{"pageId":"1"}`, `send(() => v2.comment.getPageFooterComments({id: 1, bodyFormat: "storage", limit: 25}))`},
			{"add_comment", `{"pageId":"1","body":"a"}`,
				`send(() => v2.comment.createFooterComment({pageId: "1", body: {representation: "storage", value: "<p>a</p>"}}))`},
		},
	},
	"gitlab": {
		npm: "@gitbeaker/rest@43.8.0",
		setUp: `import {Gitlab} from "@gitbeaker/rest";
			const api = new Gitlab({host: origin, oauthToken: token}), page = {perPage: 20};`,
		calls: [][3]string{
			{"search_projects", `{"query":"a","cursor":"2"}`,
				`api.Projects.all({search: "a", membership: true, simple: true, orderBy: "last_activity_at", page: 2, ...page})`},
			{"list_issues", `{$project,"query":"a","labels":["b","c"],"assignee":"d"}`,
				`api.Issues.all({projectId: "g/p", state: "opened", search: "a", labels: "b,c", assigneeUsername: "d", ...page})`},
			{"get_issue", `{$project,"iid":1}`, `api.Issues.show(1, {projectId: "g/p"})`},
			{"create_issue", `{$project,"title":"a","description":"b","labels":["c"],"assigneeIds":[2],"dueDate":"2025-06-30","confidential":true}`,
				`api.Issues.create("g/p", "a", {description: "b", labels: "c", assigneeIds: [2], dueDate: "2025-06-30", confidential: true})`},
			{"update_issue", `{$project,"iid":1,"stateEvent":"close","addLabels":["a"],"removeLabels":["b"]}`,
				`api.Issues.edit("g/p", 1, {stateEvent: "close", addLabels: "a", removeLabels: "b"})`},
			{"list_comments", `{$project,"kind":"issues","iid":1}`, `api.IssueNotes.all("g/p", 1, {sort: "asc", ...page})`},
			{"add_comment", `{$project,"kind":"merge_requests","iid":1,"body":"a"}`, `api.MergeRequestNotes.create("g/p", 1, "a")`},
			{"list_merge_requests", `{$project,"author":"a","reviewer":"b"}`,
				`api.MergeRequests.all({projectId: "g/p", state: "opened", authorUsername: "a", reviewerUsername: "b", ...page})`},
			{"get_merge_request", `{$project,"iid":1}`, `api.MergeRequests.show("g/p", 1)`},
			{"list_changes", `{$project,"iid":1}`, `api.MergeRequests.allDiffs("g/p", 1, page)`},
			{"create_merge_request", `{$project,"sourceBranch":"a","targetBranch":"b","title":"c","reviewerIds":[2]}`,
				`api.MergeRequests.create("g/p", "a", "b", "c", {reviewerIds: [2]})`},
			{"merge_merge_request", `{$project,"iid":1,"sha":"a","squash":true}`, `api.MergeRequests.merge("g/p", 1, {sha: "a", squash: true})`},
			{"list_files", `{$project,"path":"a","ref":"b"}`, `api.Repositories.allRepositoryTrees("g/p", {path: "a", ref: "b", ...page})`},
			{"get_file", `{$project,"path":"a/b.go","ref":"c"}`, `api.RepositoryFiles.showRaw("g/p", "a/b.go", "c")`},
			{"list_pipelines", `{$project,"ref":"a","status":"failed"}`, `api.Pipelines.all("g/p", {ref: "a", status: "failed", ...page})`},
			{"list_jobs", `{$project,"pipelineId":1}`, `api.Jobs.all("g/p", {pipelineId: 1, ...page})`},
			{"get_job_log", `{$project,"jobId":1}`, `api.Jobs.showLog("g/p", 1)`},
			{"retry_pipeline", `{$project,"pipelineId":1}`, `api.Pipelines.retry("g/p", 1)`},
			{"search_users", `{$project,"query":"a"}`, `api.Projects.allUsers("g/p", {search: "a", ...page})`},
		},
	},
	"make": {
		npm: "@makehq/sdk@1.6.10",
		setUp: `import {Make} from "@makehq/sdk";
			const make = new Make(token, new URL(origin).host);
			make.protocol = "http";`,
		reply: `{"scenario":{},"interface":{}}`,
		calls: [][3]string{
			{"list_organizations", `{}`, `make.organizations.list()`},
			{"list_scenarios", `{"organizationId":1,"cursor":"25"}`, `make.scenarios.listInOrganization(1, {pg: {limit: 25, offset: 25}})`},
			{"get_scenario_inputs", `{"scenarioId":2}`, `make.scenarios.getInterface(2)`},
			{"run_scenario", `{"scenarioId":2,"data":{"a":1}}`, `make.scenarios.run(2, {a: 1})`},
			{"run_scenario", `{"scenarioURL":"https://eu1.make.com/1/scenarios/2/edit","wait":false}`,
				`make.scenarios.run(2, undefined, {responsive: false})`},
			{"list_runs", `{"scenarioId":2}`, `make.executions.list(2, {pg: {limit: 25}})`},
			{"get_run", `{"scenarioId":2,"runId":"e"}`, `make.executions.getDetail(2, "e")`},
			{"activate_scenario", `{"scenarioId":2}`, `make.scenarios.activate(2)`},
			{"deactivate_scenario", `{"scenarioId":2}`, `make.scenarios.deactivate(2)`},
		},
	},
}

// essence is a request without what two clients may write differently: escapes, order and a last slash.
func essence(request sent) string {
	body := jsontext.Value(request.body)
	if body.Canonicalize() == nil && body.Kind() == '{' {
		object, _ := rawjson.ParseObject(body)
		body = with(object, "method", nil).JSON() // Airtable's client sends its own option along
	}
	var path []string
	for segment := range strings.SplitSeq(strings.TrimSuffix(request.URL.EscapedPath(), "/"), "/") {
		plain, _ := url.PathUnescape(segment)
		path = append(path, plain)
	}
	return fmt.Sprintf("%s %q %v %s, as %s", request.Method, path, request.URL.Query(), body, request.Header.Get("Authorization"))
}

func TestRequestsAreThoseOfTheOfficialClients(t *testing.T) {
	const token = "00000000-0000-4000-8000-000000000000" // Make's client knows an API token by this form
	fill := strings.NewReplacer("$project", `"project":"g/p"`, "$id", salesforceID, "$table", `"baseId":"app1","tableIdOrName":"To do/now"`).Replace
	for name, client := range officialClients {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reply := goodReply(name)
			if client.reply != "" {
				reply = always(client.reply)
			}
			s := connectWith(t, name, `{"token":"`+token+`"}`, reply)
			script := fmt.Sprintf("const origin = %q, token = %q;\n%s\n", s.session.Target, token, client.setUp)
			compared := slices.Clone(client.lacks)
			for _, call := range client.calls {
				s.run(call[0], fill(call[1]))
				script += "await " + fill(call[2]) + ";\n"
				compared = append(compared, call[0])
			}
			ours := s.taken()
			testserver.RunNode(t, []string{client.npm}, script, "")
			theirs := s.taken()
			if len(ours) != len(theirs) {
				t.Fatalf("we sent %s\nthey sent %s", paths(ours), paths(theirs))
			}
			for i := range ours {
				equal(t, essence(ours[i]), essence(theirs[i]))
			}
			equal(t, actionNames(s.connector, func(def tool.Definition) bool { return !slices.Contains(compared, def.Name) }), "")
		})
	}
}

// graphQLRequests runs each action with its least input, its fullest and each choice, and gives the bodies.
func graphQLRequests(t *testing.T, connector string) (bodies []string, path string) {
	eachAction(t, connector, func(s *standIn, entry *actionEntry, least, fullest rawjson.Object) {
		for _, input := range append(edgeInputs(entry, least), least, fullest) {
			s.run(entry.Name, string(input.JSON()))
		}
		if _, err := s.session.Test(t.Context(), ""); err != nil {
			t.Error(err)
		}
		for _, request := range s.taken() {
			bodies, path = append(bodies, string(request.body)), request.URL.Path
		}
	})
	return bodies, path
}

func TestShopifyRequestsFitItsSchema(t *testing.T) {
	requests, path := graphQLRequests(t, "shopify")
	schema := testserver.ShopifySchema(t, strings.Split(path, "/")[3])
	equal(t, testserver.GraphQLFaults(t, schema, requests), "")

	wrong := strings.Replace(requests[0], gjson.Get(requests[0], "variables").Raw, `{"limit":"ten"}`, 1)
	equal(t, strings.Contains(testserver.GraphQLFaults(t, schema, []string{wrong}), "$limit"), true)
}

func TestLinearRequestsFitItsSchema(t *testing.T) {
	requests, _ := graphQLRequests(t, "linear")
	s := connect(t, "linear", goodReply("linear"))
	s.run("list_issues", `{"assignee":"me","open":false}`)
	requests = append(requests, string(s.last().body))
	equal(t, testserver.GraphQLFaults(t, filepath.Join(os.Getenv("ERRAND_SPECS"), "linear.graphql"), requests), "")
}
