package expression

import (
	"errors"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// CEL charges for an operation once it is done, so these bound what a single one may take.
const (
	maxItems = 200_000
	maxDepth = 64

	bytesPerStep = 64
)

// sizeCosts charges for operands by their size. CEL alone counts one step for any call whose types it learns late.
type sizeCosts struct{}

func (sizeCosts) CallCost(function, _ string, arguments []ref.Val, result ref.Val) *uint64 {
	var steps int
	switch function {
	case readNumberFunction:
		steps = shallowSteps(result)
	case readWholeFunction:
		steps = wholeSteps(result, maxItems)
	case ownPrefix + "replace", ownPrefix + "join", "pick", "omit", "merge":
		steps = 1 + wholeSteps(result, maxItems)
	case ownPrefix + operators.In:
		steps = 1
		if _, isList := arguments[1].(traits.Lister); isList {
			steps += wholeSteps(arguments[1], maxItems)
		}
	default:
		return nil
	}
	return new(uint64(steps))
}

func sizeOf(value ref.Val) int {
	sizer, ok := value.(traits.Sizer)
	if !ok {
		return 0
	}
	size, _ := sizer.Size().(types.Int)
	return int(size)
}

func shallowSteps(value ref.Val) int {
	switch value := value.(type) {
	case types.String:
		return len(value) / bytesPerStep
	case types.Bytes:
		return len(value) / bytesPerStep
	}
	return sizeOf(value)
}

// wholeSteps stops counting once it is past most. Work that was given up as too costly is charged for too.
func wholeSteps(value ref.Val, most int) int {
	steps := shallowSteps(value)
	switch value := value.(type) {
	case *types.Err:
		if errors.Is(value, ErrTooCostly) {
			return maxItems
		}
	case *object:
		steps += len(value.raw) / bytesPerStep
	case *list:
		steps += len(value.raw) / bytesPerStep
	case traits.Iterable:
		members, isMap := value.(traits.Mapper)
		for item := range Items(value) {
			if steps > most {
				break
			}
			if isMap {
				item = members.Get(item)
			}
			steps += wholeSteps(item, most-steps)
		}
	}
	return steps
}
