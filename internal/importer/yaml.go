package importer

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v4"
)

// mapping is keys and values in turn, in the order in which they are written.
type mapping []*yaml.Node

func scalar(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	// These would read as a merge, or as a block that has lost its indentation.
	if text == "<<" || strings.TrimLeft(text, " \t\n") != text {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func list(texts []string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, text := range texts {
		node.Content = append(node.Content, scalar(text))
	}
	return node
}

func (m *mapping) set(key string, value *yaml.Node) { *m = append(*m, scalar(key), value) }

// setText leaves an empty text out, as setFilled does an empty list or mapping.
func (m *mapping) setText(key, text string) {
	if text != "" {
		m.set(key, scalar(text))
	}
}

func (m *mapping) setFilled(key string, value *yaml.Node) {
	if len(value.Content) > 0 {
		m.set(key, value)
	}
}

func (m mapping) block() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode, Content: m} }

func (m mapping) inline() *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: m}
}

func (m mapping) encode() (string, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(m.block()); err != nil {
		return "", err
	}
	err := encoder.Close()
	return out.String(), err
}
