package expression

import (
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// replace is CEL's own, except that it refuses a result that is too large before it makes it.
func replace(arguments ...ref.Val) ref.Val {
	text, isText := arguments[0].(types.String)
	old, isOld := arguments[1].(types.String)
	with, isWith := arguments[2].(types.String)
	times, isTimes := types.Int(-1), true
	if len(arguments) > 3 {
		times, isTimes = arguments[3].(types.Int)
	}
	if !isText || !isOld || !isWith || !isTimes {
		return types.NewErr("no such overload: replace")
	}
	count := strings.Count(string(text), string(old))
	if times >= 0 {
		count = min(count, int(times))
	}
	if len(text)+count*(len(with)-len(old)) > maxBytes {
		return types.WrapErr(errTooLarge)
	}
	return types.String(strings.Replace(string(text), string(old), string(with), count))
}

// join differs from CEL's own as replace does.
func join(arguments ...ref.Val) ref.Val {
	items, isList := arguments[0].(traits.Lister)
	separator, isText := types.String(""), true
	if len(arguments) > 1 {
		separator, isText = arguments[1].(types.String)
	}
	if !isList || !isText {
		return types.NewErr("no such overload: join")
	}
	var texts []string
	size := 0
	for item := range Items(items) {
		text, ok := item.(types.String)
		if !ok {
			return types.NewErr("join takes a list of strings, and this one holds a value of type %s", item.Type().TypeName())
		}
		texts = append(texts, string(text))
		size += len(text) + len(separator)
	}
	if size > maxBytes {
		return types.WrapErr(errTooLarge)
	}
	return types.String(strings.Join(texts, string(separator)))
}
