package expression

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// readWhole copies a value with every number in it read.
func readWhole(value ref.Val) ref.Val {
	reader := wholeReader{itemsLeft: maxItems}
	return reader.read(value, 0)
}

type wholeReader struct{ itemsLeft int }

func (r *wholeReader) read(value ref.Val, depth int) ref.Val {
	if _, nests := value.(traits.Iterable); nests {
		r.itemsLeft -= sizeOf(value)
		if r.itemsLeft < 0 || depth > maxDepth {
			return types.WrapErr(ErrTooCostly)
		}
	}
	switch value := value.(type) {
	case traits.Lister:
		return r.readList(value, depth)
	case traits.Mapper:
		return r.readMap(value, depth)
	case *types.Optional:
		if !value.HasValue() {
			return value
		}
		inner := r.read(value.GetValue(), depth)
		if types.IsError(inner) {
			return inner
		}
		return types.OptionalOf(inner)
	}
	return readNumber(value)
}

func (r *wholeReader) readList(value traits.Lister, depth int) ref.Val {
	items := make([]ref.Val, 0, sizeOf(value))
	for item := range Items(value) {
		item = r.read(item, depth+1)
		if types.IsError(item) {
			return item
		}
		items = append(items, item)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}

func (r *wholeReader) readMap(value traits.Mapper, depth int) ref.Val {
	members := make(map[ref.Val]ref.Val, sizeOf(value))
	for key := range Items(value) {
		item := r.read(value.Get(key), depth+1)
		if types.IsError(item) {
			return item
		}
		members[key] = item
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, members)
}
