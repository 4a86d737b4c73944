package expression

import (
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// objectFunctions are o.pick(names), o.omit(names) and o.merge(other). Each keeps the order of the members.
func objectFunctions() []cel.EnvOption {
	anyMap := cel.MapType(cel.DynType, cel.DynType)
	method := func(name string, argument *cel.Type, apply func([]member, ref.Val) []member) cel.EnvOption {
		binding := cel.BinaryBinding(func(receiver, given ref.Val) ref.Val {
			whole, _ := receiver.(traits.Mapper) // CEL has checked the types
			if sizeOf(whole) > maxItems || sizeOf(given) > maxItems {
				return types.WrapErr(ErrTooCostly)
			}
			raw, err := appendObject(nil, apply(membersOf(whole), given))
			if err != nil {
				return types.WrapErr(err)
			}
			return FromJSON(raw)
		})
		return cel.Function(name, cel.MemberOverload("map_"+name, []*cel.Type{anyMap, argument}, cel.DynType, binding))
	}
	return []cel.EnvOption{
		method("pick", cel.ListType(cel.StringType), pick),
		method("omit", cel.ListType(cel.StringType), omit),
		method("merge", anyMap, merge),
	}
}

func pick(members []member, names ref.Val) []member {
	wanted := namesIn(names)
	return slices.DeleteFunc(members, func(m member) bool { return !wanted[m.name] })
}

func omit(members []member, names ref.Val) []member {
	unwanted := namesIn(names)
	return slices.DeleteFunc(members, func(m member) bool { return unwanted[m.name] })
}

func merge(members []member, other ref.Val) []member {
	added, _ := other.(traits.Mapper)
	return append(omit(members, added), membersOf(added)...)
}

func namesIn(value ref.Val) map[string]bool {
	names := map[string]bool{}
	iterable, _ := value.(traits.Iterable)
	for item := range Items(iterable) {
		if name, ok := item.(types.String); ok {
			names[string(name)] = true
		}
	}
	return names
}
