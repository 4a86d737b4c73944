package execute

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/hide"
	"github.com/errand-run/errand/internal/tool"
)

// conceal turns a runner's result into what may be shown and stored.
// Secrets are masked first, then data is hidden, and only then does the tool's output expression see it.
func (c *call) conceal(result tool.Result) tool.Result {
	mask, hider := c.outputMask, c.policy.Hider()
	if c.run.AccessToken != "" {
		mask = c.run.Mask
	}
	if result.Error != nil {
		mask, result.Error = c.run.Mask, connection.Masked(result.Error, c.run.Mask)
	}
	if result.Output == nil {
		return result
	}
	// A write's answer must not be lost for lack of memory. Room for it was secured before it was sent.
	memory := c.run.Memory
	if c.record.detail.Write {
		memory = nil
	}
	concealed := func(value jsontext.Value) (jsontext.Value, error) {
		masked, err := mask.JSONWithin(value, memory)
		if err != nil {
			return nil, err
		}
		return hider.JSON(masked, memory)
	}
	output, err := concealed(result.Output)
	if err == nil && result.Headers != nil {
		result.Headers, err = concealed(result.Headers)
	}
	switch {
	case errors.Is(err, hide.ErrUnscannable):
		return c.withheld(result, tool.Errorf(tool.CodeForbidden,
			"A rule hides data in this tool's results, and %s. Ask the service for it as text.", err))
	case err != nil:
		return c.withheld(result, tool.Errorf(tool.CodeUnavailable, "%s", budget.ErrExhausted))
	}
	if shaper := c.prepared.Output; shaper != nil && result.Status == tool.StatusSucceeded {
		if output, err = shaper.Shape(c.record.detail.Kind, output); err != nil {
			return c.withheld(result, tool.Errorf(tool.CodeConnector,
				"The tool ran, but the output expression in its settings fails on the result: %s.", err))
		}
		if memory.Grow(int64(len(output))) != nil {
			return c.withheld(result, tool.Errorf(tool.CodeUnavailable, "%s", budget.ErrExhausted))
		}
	}
	if memory == nil && len(output) > 0 && &output[0] != &result.Output[0] {
		_ = c.run.Memory.Grow(int64(len(output))) // it is counted if it fits, and given either way
	}
	result.Output = output
	return result
}

// withheld is a result whose output cannot be given. A read has then failed, but a write has still happened.
func (c *call) withheld(result tool.Result, why *tool.Error) tool.Result {
	result.Output, result.Headers = nil, nil
	if result.Error == nil {
		result.Error = why
	}
	if result.Status == tool.StatusSucceeded && !c.record.detail.Write {
		result.Status = tool.StatusFailed
	}
	return result
}
