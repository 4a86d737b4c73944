package sqlquery

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/sqlquery/engine"
	"github.com/errand-run/errand/internal/runner/sqlquery/statement"
	"github.com/errand-run/errand/internal/tool"
)

type savedSpec struct {
	SQL string `json:"sql"`
}

// SavedQuery defines a tool that runs one fixed SELECT, which names its inputs as {name}.
// The engine is not known before the connection's URL is, so this refuses only what no engine would take.
func SavedQuery(name, description, sql string, inputs []tool.Input) (tool.Definition, error) {
	if name == queryTool || name == explainTool || name == listTool || name == describeTool {
		return tool.Definition{}, fmt.Errorf("%s is the name of a built-in tool; choose another", name)
	}
	var refusals []error
	for _, dialect := range []statement.Dialect{statement.PostgreSQL, statement.MySQL, statement.SQLite} {
		_, err := bindInputs(dialect, sql, inputs)
		refusals = append(refusals, err)
	}
	if !slices.Contains(refusals, nil) {
		return tool.Definition{}, refusals[0]
	}
	schema, schemaErr := tool.InputSchema(inputs)
	spec, specErr := json.Marshal(savedSpec{sql})
	return tool.Definition{
		Name: name, Kind: tool.KindAction, Effect: tool.EffectRead, Description: description,
		InputSchema: schema, Inputs: inputs, Spec: spec,
	}, cmp.Or(schemaErr, specErr)
}

func bindInputs(dialect statement.Dialect, sql string, inputs []tool.Input) (statement.Bound, error) {
	bound, err := statement.Bind(dialect, sql)
	if err != nil {
		return bound, err
	}
	for _, name := range bound.Inputs {
		if !slices.ContainsFunc(inputs, func(input tool.Input) bool { return input.Name == name }) {
			return bound, fmt.Errorf("the SQL names {%s}, which is not among its inputs; declare it", name)
		}
	}
	for _, input := range inputs {
		if !slices.Contains(bound.Inputs, input.Name) {
			return bound, fmt.Errorf("the SQL does not use the input %s; write {%[1]s} where a value may stand, outside any quotes", input.Name)
		}
	}
	return bound, nil
}

func (d *database) savedQuery(definition *tool.Definition) (tool.Runner, error) {
	var spec savedSpec
	if err := json.Unmarshal(definition.Spec, &spec); err != nil {
		return nil, tool.Errorf(tool.CodeUnavailable, "This server cannot run the SQL tool %s. It may have been saved by a newer release.", definition.Name)
	}
	bound, bindErr := bindInputs(d.dialect, spec.SQL, definition.Inputs)
	return action(func(ctx context.Context, call *tool.Call) (jsontext.Value, error) {
		if bindErr != nil {
			return nil, engine.Failure(bindErr)
		}
		return d.Query(ctx, withInputs(bound, rawjson.Split(call.Input), call))
	}), nil
}

func withInputs(bound statement.Bound, input rawjson.Object, call *tool.Call) engine.Query {
	params := make([]jsontext.Value, len(bound.Inputs))
	for i, name := range bound.Inputs {
		params[i] = input.Get(name)
	}
	return engine.Query{SQL: bound.SQL, Params: params, Memory: call.Memory}
}
