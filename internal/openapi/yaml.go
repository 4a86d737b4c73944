package openapi

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/textfile"
	"github.com/errand-run/errand/internal/tool"
)

const (
	maxYAMLDepth = 1000
	// Aliases may make a file this many times longer, plus aliasRoom.
	aliasGrowth = 20
	aliasRoom   = 4 << 20
)

type yamlWriter struct {
	out []byte
	// merged counts the members visited for merge keys, which cost time even when none is written.
	merged int
	limit  int
}

func yamlToJSON(content []byte) (jsontext.Value, error) {
	if countOf(content, ",", ":", "[", "?", "- ", "-\n", "-\r") > maxValues {
		return nil, errTooDense
	}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		if fault, ok := errors.AsType[*yaml.LoadError](err); ok {
			line, message := textfile.ExplainYAML(content, fault)
			return nil, fmt.Errorf("it is not valid YAML: line %d: %s", line, message)
		}
		return nil, fmt.Errorf("it is not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 {
		return nil, errors.New("it is empty")
	}
	writer := yamlWriter{out: make([]byte, 0, len(content)), limit: min(aliasRoom+aliasGrowth*len(content), 2*tool.MaxDocumentBytes)}
	err := writer.value(document.Content[0], 0)
	return writer.out, err
}

func (w *yamlWriter) check(depth int) error {
	if depth > maxYAMLDepth {
		return errors.New("it is nested more than 1000 levels deep, or a YAML alias stands inside its own anchor; use $ref there")
	}
	if len(w.out)+w.merged > w.limit {
		return errors.New("its YAML aliases expand too far; use $ref in their place")
	}
	return nil
}

func (w *yamlWriter) value(value *yaml.Node, depth int) error {
	if err := w.check(depth); err != nil {
		return err
	}
	switch value.Kind {
	case yaml.AliasNode:
		return w.value(value.Alias, depth+1)
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		for i, item := range value.Content {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			if err := w.value(item, depth+1); err != nil {
				return err
			}
		}
		w.out = append(w.out, ']')
	case yaml.MappingNode:
		w.out = append(w.out, '{')
		if err := w.members(value, nil, depth); err != nil {
			return err
		}
		w.out = append(w.out, '}')
	default:
		w.scalar(value)
	}
	return nil
}

// members writes a mapping's own members and then those that it merges, leaving out the names in taken.
func (w *yamlWriter) members(mapping *yaml.Node, taken map[string]bool, depth int) error {
	var merges []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := unalias(mapping.Content[i]), mapping.Content[i+1]
		if key.Tag == "!!merge" {
			merges = append(merges, value)
			continue
		}
		if taken[key.Value] {
			continue
		}
		if w.out[len(w.out)-1] != '{' {
			w.out = append(w.out, ',')
		}
		w.out = append(rawjson.AppendQuote(w.out, key.Value), ':')
		if err := w.value(value, depth+1); err != nil {
			return err
		}
	}
	if taken == nil && merges == nil {
		return nil
	}
	if taken == nil {
		taken = map[string]bool{}
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		taken[unalias(mapping.Content[i]).Value] = true
	}
	return w.merge(merges, taken, depth+1)
}

func (w *yamlWriter) merge(sources []*yaml.Node, taken map[string]bool, depth int) error {
	for _, source := range sources {
		source = unalias(source)
		w.merged += 1 + len(source.Content)
		err := w.check(depth)
		switch {
		case err != nil:
		case source.Kind == yaml.SequenceNode:
			err = w.merge(source.Content, taken, depth+1)
		case source.Kind == yaml.MappingNode:
			err = w.members(source, taken, depth)
		default:
			err = fmt.Errorf("it is not valid YAML: line %d: << takes a mapping", source.Line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unalias(value *yaml.Node) *yaml.Node {
	if value.Kind == yaml.AliasNode {
		return value.Alias
	}
	return value
}

// scalar keeps a number digit for digit. What JSON has no such number for, as 007 or a date, stays text.
func (w *yamlWriter) scalar(value *yaml.Node) {
	switch tag, literal := value.ShortTag(), jsontext.Value(strings.ToLower(value.Value)); {
	case tag == "!!null":
		w.out = append(w.out, "null"...)
	case (tag == "!!bool" || tag == "!!int" || tag == "!!float") && literal.IsValid():
		w.out = append(w.out, literal...)
	default:
		w.out = rawjson.AppendQuote(w.out, value.Value)
	}
}
