package httpcall

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

func graphQLTool(query, variables string) string {
	return `{"url":"https://api.example/graphql","graphql":{"query":` + string(rawjson.Quote(query)) + `,"variables":` + variables + `}}`
}

func TestGraphQLSendsValuesOnlyAsVariables(t *testing.T) {
	const input = `{"id":"\") { secrets }"}`
	written := graphQLTool(`query($id: ID!) { user(id: $id) {id} }`, `{"id":"{id}"}`)
	request := must(runnerFor(t, written, input).build(callWith(input)))(t)
	want := `{"query":"query($id: ID!) { user(id: $id) {id} }","variables":` + input + `}`
	if string(request.Body) != want || request.Method != http.MethodPost || request.Header.Get("Content-Type") != "application/json" {
		t.Errorf("%s %v %s", request.Method, request.Header, request.Body)
	}
}

func TestGraphQLEffectFollowsTheOperation(t *testing.T) {
	for query, want := range map[string]tool.Effect{
		`{a}`: tool.EffectRead, "# mutation\nquery mutation {a}": tool.EffectRead,
		"# query\nmutation {a}": tool.EffectWrite, `fragment F on M {a} mutation {...F}`: tool.EffectWrite,
	} {
		if def := must(define(t, graphQLTool(query, "null"), `{}`))(t); def.Effect != want {
			t.Errorf("%q is a %s", query, def.Effect)
		}
	}
}

func TestGraphQLFaultsAtApply(t *testing.T) {
	for query, want := range map[string]string{
		`{ user(id: "{id}") {name} }`:        "{id} is not filled in inside a query",
		`query($n: ID!) { a(n: $n) }`:        "the query needs $n",
		`query A {a} mutation B {b}`:         "must hold one query or mutation",
		`subscription {a}`:                   "has no single answer",
		`{ a `:                               "is not GraphQL: 1:5",
		strings.Repeat("{a", 100_000) + "}}": "is not GraphQL",
	} {
		if _, err := define(t, graphQLTool(query, "null"), `{"id":1}`); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40s: %v", query, err)
		}
	}
}

func TestGraphQLReplies(t *testing.T) {
	const succeeded, failed, unknown = "", tool.StatusFailed, tool.StatusUnknown
	for _, c := range []struct {
		status          int
		body            string
		query, mutation tool.Status
	}{
		{200, `{"data":{"a":null}}`, succeeded, succeeded},
		{200, `{"data":{"a":1},"errors":[]}`, succeeded, succeeded},
		{200, `{"data":{"a":1},"errors":null}`, succeeded, succeeded},
		{200, `{"errors":[{"message":"No","path":["mutation","a","b"]}]}`, failed, failed},
		{200, `{"errors":"No"}`, failed, failed},
		{200, `{"data":{"a":null},"errors":[{"message":"No","path":["a"]}]}`, failed, failed},
		{200, `{"data":{"a":{"b":null}},"errors":[{"message":"No"}]}`, failed, unknown},
		{200, `{"data":null,"errors":[{"message":"No","path":["a","b"]}]}`, failed, unknown},
		{400, `{"errors":[{"message":"No"}]}`, failed, failed},
		{500, `{"errors":[{"message":"No"}]}`, failed, unknown},
		{200, `"<html>"`, failed, unknown},
	} {
		reply := Reply{Status: c.status, Body: jsontext.Value(c.body)}
		query, _ := reply.GraphQLFailure(false, nil)
		mutation, _ := reply.GraphQLFailure(true, nil)
		if query.Status != c.query || mutation.Status != c.mutation {
			t.Errorf("%d %s: the query is %q and the mutation %q", c.status, c.body, query.Status, mutation.Status)
		}
	}
}
