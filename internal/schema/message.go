package schema

import (
	stdjson "encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/errand-run/errand/internal/tool"
)

// message says what a field must be. It never repeats the value, which may be long or secret.
func message(fault jsonschema.ErrorKind) string {
	switch fault := fault.(type) {
	case *kind.Type:
		var wanted []string
		for _, name := range fault.Want {
			if name = withArticle(name); !slices.Contains(wanted, name) {
				wanted = append(wanted, name)
			}
		}
		return "must be " + strings.Join(wanted, " or ") + ", not " + withArticle(fault.Got)
	case *kind.Enum:
		return "must be one of " + literals(fault.Want...)
	case *kind.Const:
		return "must be " + literals(fault.Want)
	case *kind.Pattern:
		return "must match the pattern " + shorten(fault.Want)
	case *kind.MinLength:
		return size("at least", fault.Want, "character", fault.Got)
	case *kind.MaxLength:
		return size("at most", fault.Want, "character", fault.Got)
	case *kind.MinItems:
		return size("at least", fault.Want, "item", fault.Got)
	case *kind.MaxItems:
		return size("at most", fault.Want, "item", fault.Got)
	case *kind.MinProperties:
		return size("at least", fault.Want, "field", fault.Got)
	case *kind.MaxProperties:
		return size("at most", fault.Want, "field", fault.Got)
	case *kind.Minimum:
		return "must be at least " + decimal(fault.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(fault.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(fault.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(fault.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(fault.Want)
	case *kind.UniqueItems:
		return fmt.Sprintf("must not repeat an item; [%d] and [%d] are equal", fault.Duplicates[0], fault.Duplicates[1])
	case *kind.Format:
		return "must be a valid " + fault.Want
	}
	return "does not meet the schema's " + strings.Join(fault.KeywordPath(), " ") + " rule"
}

func withArticle(typ string) string {
	switch typ {
	case "null":
		return typ
	case "array", "integer", "object":
		return "an " + typ
	}
	return "a " + typ
}

func size(bound string, want int, unit string, got int) string {
	if want != 1 {
		unit += "s"
	}
	return fmt.Sprintf("must have %s %d %s, not %d", bound, want, unit, got)
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return shorten(number.FloatString(digits))
}

func literals(values ...any) string {
	const shown = 20
	var texts []string
	for _, value := range values[:min(len(values), shown)] {
		var text strings.Builder
		encoder := stdjson.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // it was decoded from JSON
		texts = append(texts, shorten(strings.TrimSpace(text.String())))
	}
	if len(values) > shown {
		texts = append(texts, fmt.Sprintf("or %d more", len(values)-shown))
	}
	return strings.Join(texts, ", ")
}

func shorten(text string) string { return tool.Shorten(text, 100) }
