package schema

import (
	"net/url"
	"regexp"
	"sync"
)

var knownDraft = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^https?://json-schema\.org/(draft-0[467]|draft/2019-09|draft/2020-12)/schema#?$`)
})

// prepare takes out of a schema what is not to be checked.
func prepare(document any) {
	root, _ := url.Parse(location)
	inside := map[string]bool{location: true}
	walk(document, root, func(_ map[string]any, base *url.URL, _ []string) bool {
		inside[base.String()] = true
		return false
	})
	walk(document, root, func(keywords map[string]any, base *url.URL, loosenedKeywords []string) bool {
		if draft, ok := keywords["$schema"].(string); ok && !knownDraft().MatchString(draft) {
			delete(keywords, "$schema")
		}
		if _, isSchema := keywords["format"].(map[string]any); !isSchema {
			delete(keywords, "format")
		}
		for _, keyword := range loosenedKeywords {
			keepLenient(keywords, keyword)
		}
		loosened := len(loosenedKeywords) > 0
		for _, keyword := range [...]string{"$ref", "$dynamicRef"} {
			if ref, ok := keywords[keyword].(string); ok && !inside[resolve(base, ref).String()] {
				delete(keywords, keyword)
				loosened = true
			}
		}
		if source, ok := keywords["pattern"].(string); ok {
			if _, err := compileECMAScript(source); err != nil {
				delete(keywords, "pattern")
				loosened = true
			}
		}
		return dropForeignNamePatterns(keywords) || loosened
	})
}

func dropForeignNamePatterns(keywords map[string]any) (dropped bool) {
	patterns, _ := keywords["patternProperties"].(map[string]any)
	for source := range patterns {
		if _, err := compileECMAScript(source); err != nil {
			delete(patterns, source)
			delete(keywords, "additionalProperties")
			delete(keywords, "unevaluatedProperties")
			dropped = true
		}
	}
	return dropped
}

// keepLenient mends a keyword that would refuse more input because a subschema of it now accepts more.
func keepLenient(keywords map[string]any, keyword string) {
	switch keyword {
	case "oneOf":
		if keywords["anyOf"] == nil {
			keywords["anyOf"] = keywords[keyword]
		}
		delete(keywords, keyword)
	case "not", "if":
		delete(keywords, keyword)
	}
	delete(keywords, "unevaluatedProperties")
}

// resolve names the document that ref points into.
func resolve(base *url.URL, ref string) *url.URL {
	target, err := base.Parse(ref)
	if err != nil {
		return base
	}
	target.Fragment, target.RawFragment = "", ""
	return target
}

// walk visits each subschema, children first, and tells visit under which keywords it answered true.
// It enters unknown keywords too, as a $ref may point there.
func walk(value any, base *url.URL, visit func(keywords map[string]any, base *url.URL, marked []string) bool) bool {
	switch value := value.(type) {
	case []any:
		marked := false
		for _, item := range value {
			marked = walk(item, base, visit) || marked
		}
		return marked
	case map[string]any:
		for _, keyword := range [...]string{"$id", "id"} {
			if id, ok := value[keyword].(string); ok {
				base = resolve(base, id)
				break
			}
		}
		var marked []string
		for keyword, child := range value {
			switch keyword {
			case "const", "enum", "default", "examples", "example", "dependentRequired", "$vocabulary":
				continue
			case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
				named, _ := child.(map[string]any)
				subschemas := make([]any, 0, len(named))
				for _, subschema := range named {
					subschemas = append(subschemas, subschema)
				}
				child = subschemas
			}
			if walk(child, base, visit) {
				marked = append(marked, keyword)
			}
		}
		return visit(value, base, marked)
	}
	return false
}
