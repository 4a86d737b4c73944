package fitting

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/expression"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

var language = expression.NewEnvironment(expression.Options{Variables: []string{"output"}, CostLimit: 5_000_000})

// Output is a fit's compiled output expression.
type Output struct{ expression *expression.Expression }

// OutputOf gives nil for a fit that has none.
func OutputOf(fit tool.Fit) (*Output, error) {
	if fit.Output == nil {
		return nil, nil //nolint:nilnil // most tools have none
	}
	compiled, err := language.Compile(*fit.Output)
	if err != nil {
		return nil, err
	}
	return &Output{compiled}, nil
}

// Shape makes what the caller gets of a tool's output. That of an MCP tool stays an MCP result.
func (o *Output) Shape(kind tool.Kind, output jsontext.Value) (jsontext.Value, error) {
	if kind == tool.KindMCP {
		output = withStructuredContent(output)
	}
	shaped, err := o.expression.JSON(expression.Variables{"output": expression.FromJSON(output)})
	if err != nil {
		return nil, err
	}
	if shaped == nil {
		shaped = jsontext.Value("null")
	}
	if kind != tool.KindMCP {
		return shaped, nil
	}
	text := rawjson.Object{{Name: "type", Value: rawjson.Quote("text")}, {Name: "text", Value: rawjson.Quote(rawjson.Text(shaped))}}
	result := rawjson.Object{{Name: "content", Value: append(append([]byte("["), text.JSON()...), ']')}}
	if shaped.Kind() == '{' {
		result = append(result, rawjson.Member{Name: "structuredContent", Value: shaped})
	}
	return result.JSON(), nil
}

// withStructuredContent lets an expression read the JSON that many servers give only as their first text.
func withStructuredContent(result jsontext.Value) jsontext.Value {
	first := rawjson.Open(result).Get("content").Parts()
	if rawjson.Open(result).Get("structuredContent").Nests() || !first.Next() {
		return result
	}
	inner := jsontext.Value(first.Value.Get("text").Text())
	if !rawjson.Open(inner).Nests() || !inner.IsValid() {
		return result
	}
	added, _ := Fixed{{Name: "structuredContent", Value: inner}}.AddTo(Without(result, []string{"structuredContent"}))
	return added
}
