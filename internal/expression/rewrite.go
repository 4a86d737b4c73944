package expression

import (
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// The functions that rewrite adds. No source can name them, because of the @.
const (
	readNumberFunction = "@readNumber"
	readWholeFunction  = "@readWhole"
	// ownPrefix marks our version of a standard function.
	ownPrefix = "@own"
)

// rewrite gives the tree that runs. CEL's operations know only its own numbers, and would take a writtenNumber
// as simply unequal to any of them. So each operand that an operation looks into is wrapped in a call that reads
// its numbers, and the operands that are only passed on are left as they are.
func rewrite(checked *ast.AST) *ast.AST {
	tree := ast.Copy(checked)
	r := &rewriter{tree: tree, factory: ast.NewExprFactory(), nextID: ast.MaxID(tree)}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		switch node.Kind() {
		case ast.CallKind:
			r.call(node)
		case ast.MapKind:
			for _, entry := range node.AsMap().Entries() {
				r.wrap(entry.AsMapEntry().Key(), readNumberFunction)
			}
		}
	}))
	return tree
}

type rewriter struct {
	tree    *ast.AST
	factory ast.ExprFactory
	nextID  int64
}

func (r *rewriter) call(node ast.Expr) {
	call := node.AsCall()
	name, operands := call.FunctionName(), call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	// This is how macros gather their results, which must stay cheap and keep their bytes.
	if name == operators.Add && operands[0].Kind() == ast.IdentKind && strings.HasPrefix(operands[0].AsIdent(), "@") {
		return
	}
	// Comparing with null, text or a number needs no look inside a list or an object.
	shallow := (name == operators.Equals || name == operators.NotEquals) && slices.ContainsFunc(operands, isLiteral)
	for position, operand := range operands {
		if shallow {
			r.wrap(operand, readNumberFunction)
		} else if reader := readerOf(name, position); reader != "" {
			r.wrap(operand, reader)
		}
	}
	switch name {
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.In, "replace", "join":
		node.SetKindCase(r.factory.NewCall(node.ID(), ownPrefix+name, operands...))
		r.tree.SetReference(node.ID(), ast.NewFunctionReference(ownPrefix+name))
	}
}

func isLiteral(node ast.Expr) bool { return node.Kind() == ast.LiteralKind }

// readerOf names the function that reads an operand, or none if the operand is only passed on.
func readerOf(function string, position int) string {
	switch function {
	case operators.Conditional, operators.LogicalAnd, operators.LogicalOr, operators.NotStrictlyFalse,
		operators.OptSelect, "or", "orValue", "value", "hasValue", "optional.of", "optional.unwrap", "unwrapOpt",
		"dyn", "size", "first", "last":
		return ""
	case operators.Index, operators.OptIndex, "cel.@mapInsert":
		if position == 1 {
			return readNumberFunction
		}
		return ""
	case operators.In:
		if position == 1 {
			return "" // contains reads a list, and has no need to read a map
		}
	case "@sortByAssociatedKeys":
		if position == 0 {
			return ""
		}
	case operators.Add, "type", "optional.ofNonZeroValue", "slice", "flatten", "reverse", "pick", "omit", "merge":
		return readNumberFunction
	}
	return readWholeFunction
}

// wrap changes the operand in place into a call of reader on what it was.
func (r *rewriter) wrap(operand ast.Expr, reader string) {
	if isLiteral(operand) {
		return
	}
	r.nextID++
	inner := r.factory.NewUnspecifiedExpr(r.nextID)
	inner.SetKindCase(operand)
	r.tree.SetType(inner.ID(), r.tree.GetType(operand.ID()))
	if reference, ok := r.tree.ReferenceMap()[operand.ID()]; ok {
		r.tree.SetReference(inner.ID(), reference)
	}
	operand.SetKindCase(r.factory.NewCall(operand.ID(), reader, inner))
	r.tree.SetReference(operand.ID(), ast.NewFunctionReference(reader))
}

func rewrittenFunctions() []cel.EnvOption {
	declare := func(name string, binding cel.FunctionOpt) cel.EnvOption {
		return cel.Function(name, cel.Overload(name, []*cel.Type{cel.DynType}, cel.DynType), binding)
	}
	return []cel.EnvOption{
		declare(readNumberFunction, cel.SingletonUnaryBinding(readNumber)),
		declare(readWholeFunction, cel.SingletonUnaryBinding(readWhole)),
		declare(ownPrefix+operators.Add, arithmetic(traits.Adder.Add)),
		declare(ownPrefix+operators.Subtract, arithmetic(traits.Subtractor.Subtract)),
		declare(ownPrefix+operators.Multiply, arithmetic(traits.Multiplier.Multiply)),
		declare(ownPrefix+operators.Divide, arithmetic(traits.Divider.Divide)),
		declare(ownPrefix+operators.In, cel.SingletonBinaryBinding(contains)),
		declare(ownPrefix+"replace", cel.SingletonFunctionBinding(replace)),
		declare(ownPrefix+"join", cel.SingletonFunctionBinding(join)),
	}
}

// arithmetic lets an operator take an integer and a double together.
func arithmetic[Trait any](operate func(Trait, ref.Val) ref.Val) cel.FunctionOpt {
	return cel.SingletonBinaryBinding(func(left, right ref.Val) ref.Val {
		left, right = widen(left, right), widen(right, left)
		if types.IsError(right) {
			return right
		}
		receiver, ok := left.(Trait)
		if !ok {
			return types.MaybeNoSuchOverloadErr(left)
		}
		return operate(receiver, right)
	})
}

func contains(item, container ref.Val) ref.Val {
	if _, isList := container.(traits.Lister); isList {
		container = readWhole(container)
	}
	if container, ok := container.(traits.Container); ok {
		return container.Contains(item)
	}
	return types.MaybeNoSuchOverloadErr(container)
}
