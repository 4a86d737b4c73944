package catalog

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/expression"
	"github.com/errand-run/errand/internal/mailbox"
	"github.com/errand-run/errand/internal/rawjson"
)

// refusedInput is the error of refuse(). Without a field, the value that is being computed is to blame.
type refusedInput struct{ field, message string }

func (r *refusedInput) Error() string { return r.message }

// functions are what a connector file's expressions have besides the common language.
func functions() []cel.EnvOption {
	text, texts := cel.StringType, cel.ListType(cel.StringType)
	quoting := func(name string, quote func(string) string) cel.EnvOption {
		return function("quote."+name, text, func(arguments ...ref.Val) ref.Val {
			return types.String(quote(textOf(arguments[0])))
		}, text)
	}
	return []cel.EnvOption{
		function("refuse", cel.DynType, refuse, text),
		function("refuse", cel.DynType, refuse, text, text),
		function("mailboxes", cel.DynType, readMailboxes, cel.DynType),
		function("paragraphs", texts, paragraphs, text),
		function("chunks", texts, chunks, text, cel.IntType),
		function("plainText", text, plainText, text),
		function("withSeconds", text, withSeconds, text),
		quoting("single", quoteSingle),
		quoting("double", quoteDouble),
		quoting("odata", quoteOData),
		quoting("soql", quoteSOQL),
		quoting("soqlContains", quoteSOQLContains),
		quoting("sosl", quoteSOSL),
		quoting("xml", html.EscapeString),
	}
}

func function(name string, result *cel.Type, run func(...ref.Val) ref.Val, arguments ...*cel.Type) cel.EnvOption {
	id := name + strings.Repeat("_", len(arguments))
	return cel.Function(name, cel.Overload(id, arguments, result, cel.FunctionBinding(run)))
}

// textOf reads an argument that CEL has checked to be a string.
func textOf(argument ref.Val) string {
	text, _ := argument.(types.String)
	return string(text)
}

func refuse(arguments ...ref.Val) ref.Val {
	refusal := &refusedInput{message: textOf(arguments[len(arguments)-1])}
	if len(arguments) > 1 {
		refusal.field = textOf(arguments[0])
	}
	return types.WrapErr(refusal)
}

// readMailboxes gives [{email, name}] for a string or a list of strings.
func readMailboxes(arguments ...ref.Val) ref.Val {
	written, err := expression.ToJSON(arguments[0])
	if err != nil {
		return types.WrapErr(err)
	}
	addresses, err := mailbox.Parse(rawjson.Member{Value: written})
	if err != nil {
		return types.WrapErr(err)
	}
	list, err := json.Marshal(namedAddresses(addresses))
	if err != nil {
		return types.WrapErr(err)
	}
	return expression.FromJSON(list)
}

func plainText(arguments ...ref.Val) ref.Val { return types.String(textOfPage(textOf(arguments[0]))) }

func paragraphs(arguments ...ref.Val) ref.Val {
	return types.NewStringList(types.DefaultTypeAdapter, paragraphsOf(textOf(arguments[0])))
}

var withoutSeconds = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\d\d:\d\d)($|Z|[+-])`)
})

// withSeconds adds the seconds that RFC 3339 needs and that people and models leave out. Other text stays as it is.
func withSeconds(arguments ...ref.Val) ref.Val {
	return types.String(withoutSeconds().ReplaceAllString(textOf(arguments[0]), "${1}:00${2}"))
}

func chunks(arguments ...ref.Val) ref.Val {
	size, _ := arguments[1].(types.Int)
	if size < 1 {
		return types.NewErr("chunks needs a size of at least 1")
	}
	var pieces []string
	for piece := range slices.Chunk([]rune(textOf(arguments[0])), int(size)) {
		pieces = append(pieces, string(piece))
	}
	return types.NewStringList(types.DefaultTypeAdapter, pieces)
}
