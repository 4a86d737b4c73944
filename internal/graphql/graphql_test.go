package graphql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/httpcall"
	jsonschema "github.com/errand-run/errand/internal/schema"
	"github.com/errand-run/errand/internal/tool"
)

const shop = `
type Query {
  "One order."
  order(id: ID!): Order
  orders(first: Int! = 10, filter: Filter): OrderConnection!
  find(selection: String): Hit
  count: Int
  old: Int @deprecated
  relay: Query
}
extend type Query { admin: Admin }
type Mutation { order(state: State, note: String): Payload }
type Admin { name: String, actions: Mutation }
type Order { id: ID!, total(currency: String!): Float, state: State, buyer: Person }
type Person { id: ID!, state: String, name: String }
type OrderConnection { edges: [Edge], nodes: [Order], pageInfo: PageInfo }
type Edge { node: Order }
type PageInfo { endCursor: String }
type Payload { order: Order, query: Query, userErrors: [Problem!]! }
type Problem { message: String }
union Hit = Order | Person
enum State { OPEN PAID }
input Filter { state: State!, or: [Filter!] }`

func toolsOf(t testing.TB, a *api, text string) map[string]tool.Definition {
	t.Helper()
	s, err := parseSchema(text)
	if err != nil {
		t.Fatal(err)
	}
	listing, err := a.list(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	tools := map[string]tool.Definition{}
	for _, definition := range listing.Tools {
		tools[definition.Name] = definition
	}
	return tools
}

func documentOf(t testing.TB, definition tool.Definition, input string) (string, error) {
	t.Helper()
	var op operation
	if err := json.Unmarshal(definition.Spec, &op); err != nil {
		t.Fatal(err)
	}
	text, _, err := op.document(&tool.Call{Input: jsontext.Value(input)})
	return text, err
}

func TestDocuments(t *testing.T) {
	tools := toolsOf(t, &api{}, shop)
	if len(tools) != 6 || tools["order"].Effect != tool.EffectRead || tools["order_mutation"].Effect != tool.EffectWrite {
		t.Errorf("%+v", tools)
	}
	for _, c := range [][3]string{
		{"order", `{"id":1}`, `query($id: ID!) { order(id: $id) { id state } }`},
		{"order", `{"id":1,"selection":"{buyer{name}} # }"}`, `query($id: ID!) { order(id: $id) { buyer { name } } }`},
		{"orders", `{}`, `query { orders { nodes { id state } pageInfo { endCursor } } }`},
		{"count", `{}`, `query { count }`},
		{"find", `{}`, `query { find { __typename ... on Order { id state } ... on Person { id name } } }`},
		{"find", `{"selection":"a","_selection":"b"}`, `query($selection: String) { find(selection: $selection) { b } }`},
		{"admin", `{"selection":"actions { order }"}`, `query { admin { name } }`},
		{"order_mutation", `{}`, `mutation { order { order { id state } userErrors { message } } }`},
		{"order_mutation", `{"selection":"order{id}"}`, `mutation { order { order { id } userErrors { message } } }`},
	} {
		got, err := documentOf(t, tools[c[0]], c[1])
		if got = strings.Join(strings.Fields(got), " "); got != c[2] {
			t.Errorf("%s with %s gives %s, %v", c[0], c[1], got, err)
		}
	}
}

func TestInputSchemas(t *testing.T) {
	tools := toolsOf(t, &api{}, shop)
	for _, c := range []struct {
		name, input string
		valid       bool
	}{
		{"order", `{"id":"1"}`, true},
		{"order", `{}`, false},
		{"orders", `{"filter":{"state":"OPEN","or":[{"state":"PAID"}]}}`, true},
		{"orders", `{"filter":{"state":"LOST"}}`, false},
		{"orders", `{"first":null}`, false},
		{"order_mutation", `{"state":null,"note":null}`, true},
		{"count", `{"selection":"id"}`, false},
		{"admin", `{"selection":"name"}`, false}, // it could lead to the mutations
	} {
		compiled, err := jsonschema.Compile(tools[c.name].InputSchema)
		if err != nil {
			t.Fatal(err)
		}
		if faults := compiled.Check(jsontext.Value(c.input)); (faults == nil) != c.valid {
			t.Errorf("%s with %s: %v", c.name, c.input, faults)
		}
	}
}

func TestIncludeAndExclude(t *testing.T) {
	tools := toolsOf(t, &api{include: []string{"Order*"}, exclude: []string{"mutation"}}, shop)
	if len(tools) != 2 || tools["order"].Description != "One order." || tools["orders"].Name == "" {
		t.Errorf("%+v", tools)
	}
}

func TestOneTextMayNameSeveralFields(t *testing.T) {
	patterns, err := patternsOf(rawjson.Object{{Name: "exclude", Value: rawjson.Quote("wipe, delete*")}}, "exclude")
	if err != nil || strings.Join(patterns, "|") != "wipe|delete*" {
		t.Errorf("%q, %v", patterns, err)
	}
}

func TestToolsStaySmallWhereTypesReferToEachOther(t *testing.T) {
	var text strings.Builder
	text.WriteString("type Query { all(where: F0): T0 }")
	for i := range 60 {
		var inputs, outputs string
		for j := range 60 {
			inputs += fmt.Sprintf(" f%d: F%d", j, j)
			outputs += fmt.Sprintf(" f%d: T%d", j, j)
		}
		fmt.Fprintf(&text, "input F%d {%s} type T%d {%s}", i, inputs, i, outputs)
	}
	all := toolsOf(t, &api{}, text.String())["all"]
	if len(all.InputSchema) > 16<<10 || len(all.Spec) > 8<<10 || !gjson.GetBytes(all.InputSchema, "properties.where.properties.f59").Exists() {
		t.Errorf("%d and %d bytes", len(all.InputSchema), len(all.Spec))
	}
}

func TestTooManyToolsNameTheRemedy(t *testing.T) {
	var fields strings.Builder
	for i := range maxTools + 1 {
		fmt.Fprintf(&fields, " f%d: Int", i)
	}
	text := "type Query {" + fields.String() + "}"
	s, _ := parseSchema(text)
	if _, err := (&api{}).list(t.Context(), s); !strings.Contains(fmt.Sprint(err), "Choose some with include") {
		t.Error(err)
	}
	if tools := toolsOf(t, &api{exclude: []string{"f0"}}, text); len(tools) != maxTools {
		t.Errorf("%d tools", len(tools))
	}
}

func TestBadSchemas(t *testing.T) {
	for text, want := range map[string]string{
		shop[:200]: "it is no GraphQL schema",
		"type Query { a: " + strings.Repeat("[", 1<<20): "nests more than 64 deep",
		`{"data":{"__schema":{"queryType":`:             "not valid JSON",
		"type " + strings.Repeat("Q", 256):              "more than 255 characters",
		`{"data":{}}`:                                   "not the result of an introspection query",
		`{"__schema":{"queryType":{"name":"Q"},"types":[{"name":"Q","fields":[{"name":"a } mutation { b"}]}]}}`: "no GraphQL name",
	} {
		if _, err := parseSchema(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40s: %v", text, err)
		}
	}
}

// Whatever the selection, the document is one query of the tool's own field.
func FuzzSelection(f *testing.F) {
	for _, seed := range []string{
		"id", "id } } mutation { order { id", "id } other: count again: order(id: 1) { id", "{id} mutation {a}",
		"id } fragment F on Mutation { order", "id #\r} } mutation { a { b", `a(b: """ \""" } """)`, `a(b: "\u0022 } }")`, "}",
	} {
		f.Add(seed)
	}
	order := toolsOf(f, &api{}, shop)["order"]
	f.Fuzz(func(t *testing.T, selection string) {
		text, err := documentOf(t, order, `{"selection":`+string(rawjson.Quote(selection))+`}`)
		if err != nil {
			return
		}
		document, err := httpcall.ParseGraphQL(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if op := document.Operations[0]; op.Operation != ast.Query || len(op.SelectionSet) != 1 || len(document.Fragments) > 0 {
			t.Errorf("%q gives %s", selection, text)
		}
	})
}

func FuzzSchema(f *testing.F) {
	f.Add(shop)
	f.Add(`{"__schema":{"queryType":{"name":"Q"},"types":[{"kind":"OBJECT","name":"Q","fields":[{"name":"a","type":{"name":"Q"}}]}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseSchema(text)
		if err != nil {
			return
		}
		listing, _ := (&api{}).list(t.Context(), s)
		for _, definition := range listing.Tools {
			document, _ := documentOf(t, definition, `{}`)
			if _, err := httpcall.ParseGraphQL(document); err != nil {
				t.Errorf("%s: %v", document, err)
			}
		}
	})
}

func TestAPayloadWithAnIDStillReportsErrors(t *testing.T) {
	tools := toolsOf(t, &api{}, `
		type Query { count: Int }
		type Mutation { close: Closed, remove: RemovePayload, start: Job }
		type Closed { id: ID, userErrors: [Problem!] }
		type RemovePayload { id: ID, errors: [Problem!] }
		type Job { id: ID, errors: [Problem!] }
		type Problem { message: String }`)
	for name, want := range map[string]string{
		"close":  `mutation { close { id userErrors { message } } }`,
		"remove": `mutation { remove { id errors { message } } }`,
		"start":  `mutation { start { id } }`,
	} {
		got, err := documentOf(t, tools[name], `{}`)
		if got = strings.Join(strings.Fields(got), " "); got != want {
			t.Errorf("%s gives %s, %v", name, got, err)
		}
	}
}
