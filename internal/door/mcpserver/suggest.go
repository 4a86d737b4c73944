package mcpserver

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/spelling"
	"github.com/errand-run/errand/internal/tool"
)

// withNearest adds the right name, as the tool list spells it, to the fault of a mistyped one.
func (x *exchange) withNearest(name string, err error) error {
	fault, ok := errors.AsType[*tool.Error](err)
	// Any other refusal is of a real tool, so a suggestion would only steer the model to a different one.
	if !ok || fault.Code != tool.CodeNotFound && fault.Reason != tool.ReasonNotListed {
		return err
	}
	summaries, _ := x.activeTools("") // without them, the fault stands as it is
	// A name may also have lost its project or connection.
	listed := map[string]string{}
	for _, summary := range summaries {
		if summary.Name == name {
			return err
		}
		_, bare, _ := strings.Cut(summary.Name, ".")
		wire := wireName(summary.Name)
		listed[wire], listed[bare] = wire, cmp.Or(listed[bare], wire)
	}
	switch nearest := listed[spelling.Nearest(name, slices.Collect(maps.Keys(listed)))]; {
	case nearest == "" || nearest == name:
		return err
	case fault.Code == tool.CodeNotFound:
		return tool.Errorf(fault.Code, "Tool not found: did you mean %s?", nearest)
	default:
		return tool.Errorf(fault.Code, "%s Or did you mean %s?", fault.Message, nearest)
	}
}
