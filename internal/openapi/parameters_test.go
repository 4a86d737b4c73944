package openapi

import (
	"fmt"
	"testing"
)

// The expectations are the "Style Examples" of the OpenAPI specification.
func TestStyles(t *testing.T) {
	values := [...]string{`"blue"`, `["blue","black"]`, `{"R":100,"G":200}`}
	for parameter, written := range map[string][3]string{
		"in: path":                               {"/a/blue\n", "/a/blue,black\n", "/a/R,100,G,200\n"},
		"in: path, explode: true":                {"/a/blue\n", "/a/blue,black\n", "/a/R=100,G=200\n"},
		"in: path, style: label":                 {"/a/.blue\n", "/a/.blue,black\n", "/a/.R,100,G,200\n"},
		"in: path, style: label, explode: true":  {"/a/.blue\n", "/a/.blue.black\n", "/a/.R=100.G=200\n"},
		"in: path, style: matrix":                {"/a/;c=blue\n", "/a/;c=blue,black\n", "/a/;c=R,100,G,200\n"},
		"in: path, style: matrix, explode: true": {"/a/;c=blue\n", "/a/;c=blue;c=black\n", "/a/;R=100;G=200\n"},
		"in: query":                              {"?c=blue\n", "?c=blue&c=black\n", "?R=100&G=200\n"},
		"in: query, explode: false":              {"?c=blue\n", "?c=blue,black\n", "?c=R,100,G,200\n"},
		"in: query, style: spaceDelimited":       {"?c=blue\n", "?c=blue%20black\n", "?c=R%20100%20G%20200\n"},
		"in: query, style: pipeDelimited":        {"?c=blue\n", "?c=blue%7Cblack\n", "?c=R%7C100%7CG%7C200\n"},
		"in: header":                             {"\nC: blue\n", "\nC: blue,black\n", "\nC: R,100,G,200\n"},
		"in: header, explode: true":              {"\nC: blue\n", "\nC: blue,black\n", "\nC: R=100,G=200\n"},
		"in: cookie, explode: false":             {"Cookie: c=blue\n", "Cookie: c=blue,black\n", "Cookie: c=R,100,G,200\n"},
	} {
		subject := "get /a"
		if parameter[:8] == "in: path" {
			subject += "/{c}"
		}
		t.Run(parameter, func(t *testing.T) {
			for i, value := range values {
				wantText(t, wire(t, operationOf(subject, "parameters: [{name: c, schema: {}, "+parameter+"}]"), "", `{"c":`+value+`}`), written[i])
			}
		})
	}
}

func TestCollectionFormats(t *testing.T) {
	for format, want := range map[string]string{`""`: "c=a,b%26c", "csv": "c=a,b%26c", "ssv": "c=a%20b%26c", "tsv": "c=a%09b%26c", "pipes": "c=a%7Cb%26c", "multi": "c=a&c=b%26c"} {
		description := asSwagger(operationOf("get /a", fmt.Sprintf("parameters: [{name: c, in: query, type: array, items: {type: string}, collectionFormat: %s}]", format)))
		wantText(t, wire(t, description, "", `{"c":["a","b&c"]}`), "GET /a?"+want+"\n")
	}
}

func TestParameters(t *testing.T) {
	with := func(subject, parameters string) string { return operationOf(subject, "parameters: ["+parameters+"]") }
	byID := with("get /a/{id}", "{name: id, in: path, schema: {type: string}}")
	checkWire(t, map[string]wireCase{
		"a path value stays one segment": sends(byID, `{"id":"../b?c#d é"}`, "GET /a/..%2Fb%3Fc%23d%20%C3%A9\n"),
		"no parent":                      sends(byID, `{"id":".."}`, "refused id"),
		"a path value is required":       sends(byID, `{}`, "refused id: is required"),
		"unknown input":                  sends(byID, `{"id":"1","Id":2}`, "refused Id"),
		"undeclared path value":          sends(with("get /a/{x}.{y}", ""), `{"x":1,"y":"json"}`, "GET /a/1.json\n"),
		"declared but not in the path":   sends(with("get /a", "{name: id, in: path, required: true}"), `{}`, "GET /a\n"),
		"several segments":               sends(with("get /a/{p}", "{name: p, in: path, x-multi-segment: true}"), `{"p":"b/c d"}`, "GET /a/b/c%20d\n"),
		"digits":                         sends(with("get /a", "{name: n, in: query, schema: {type: integer}}"), `{"n":9007199254740993}`, "?n=9007199254740993\n"),
		"defaults are the service's":     sends(with("get /a", "{name: n, in: query, schema: {default: 5}}"), `{}`, "GET /a\n"),
		"false, zero and empty":          sends(with("get /a", "{name: a, in: query}, {name: b, in: query}, {name: c, in: query}"), `{"a":false,"b":0,"c":""}`, "?a=false&b=0&c=\n"),
		"deep object":                    sends(with("get /a", "{name: f, in: query, style: deepObject}"), `{"f":{"a":{"b":"&"}}}`, "?f%5Ba%5D%5Bb%5D=%26\n"),
		"reserved":                       sends(with("get /a", "{name: u, in: query, allowReserved: true}"), `{"u":"a/b:c&d#e"}`, "?u=a/b:c%26d%23e\n"),
		"JSON content":                   sends(with("get /a", "{name: f, in: query, content: {application/json: {schema: {type: object}}}}"), `{"f":{"a": 1}}`, "?f=%7B%22a%22%3A1%7D\n"),
		"one name in three places": sends(with("get /a/{id}", "{name: id, in: header}, {name: id, in: query}, {name: id, in: path}"),
			`{"id":"p","query_id":"q","header_id":"h"}`, "GET /a/p?id=q\n", "\nId: h\n"),
		"line break in a header": sends(with("get /a", "{name: X-A, in: header}"), `{"X-A":"a\r\nX-B: b"}`, "refused X-A"),
		"headers that are ours":  sends(with("get /a", "{name: host, in: header, required: true}, {name: Authorization, in: header, required: true}"), `{}`, "GET /a\n"),
		"fragment":               sends(with("get /a#other", ""), `{}`, "GET /a\n"),
		"query in the path": sends(with("get /a?kind=x&q={text}&n={n}", "{name: n, in: query, schema: {type: integer}}"),
			`{"q":"a&b","n":2}`, "GET /a?kind=x&q=a%26b&n=2\n"),
		"the operation overrides its path": sends(`openapi: 3.0.0
paths:
  /a:
    parameters: [{$ref: "#/components/parameters/N"}, {name: m, in: query}]
    get: {parameters: [{name: n, in: query, schema: {type: string}}]}
components: {parameters: {N: {name: n, in: query, required: true, schema: {type: integer}}}}`, `{"n":"x","m":1}`, "?n=x&m=1\n"),
		"asks for JSON": sends(operationOf("get /a", `responses: {200: {content: {application/xml: {}, application/vnd.a+json: {}}}}`), `{}`, "Accept: application/vnd.a+json\n"),
	})
}
