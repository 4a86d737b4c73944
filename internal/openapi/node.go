package openapi

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// node is a value in a description. It is split into children only when asked, so the
// responses and examples that make up most of a description are never decoded.
// A nil node is an absent value, and answers every method.
type node struct {
	raw  jsontext.Value
	name string
	file *file

	opened   bool
	children []*node
	byName   map[string]*node
}

// indexedFrom is the number of members from which a map beats a search.
const indexedFrom = 16

func (n *node) kind() jsontext.Kind {
	if n == nil {
		return 0
	}
	return n.raw.Kind()
}

// members lists an object's members in order.
func (n *node) members() []*node {
	if n.kind() != '{' {
		return nil
	}
	if !n.opened {
		n.opened = true
		object, _ := rawjson.ParseObject(n.raw) // the whole file was checked when it was read
		if len(object) >= indexedFrom {
			n.byName = make(map[string]*node, len(object))
		}
		for _, member := range object {
			n.addMember(member)
		}
	}
	return n.children
}

// names lists the names of an object's members.
func (n *node) names() []string {
	var names []string
	for _, member := range n.members() {
		names = append(names, member.name)
	}
	return names
}

func (n *node) addMember(member rawjson.Member) {
	if earlier := n.get(member.Name); earlier != nil {
		earlier.raw = member.Value
		n.file.repeated = append(n.file.repeated, member.Name)
		return
	}
	child := &node{raw: member.Value, name: member.Name, file: n.file}
	n.children = append(n.children, child)
	if n.byName != nil {
		n.byName[member.Name] = child
	}
}

// items lists an array's items.
func (n *node) items() []*node {
	if n.kind() != '[' {
		return nil
	}
	if !n.opened {
		n.opened = true
		decoder := newDecoder(n.raw)
		for _, err := decoder.ReadToken(); err == nil && decoder.PeekKind() != ']'; {
			var value jsontext.Value
			value, err = decoder.ReadValue()
			end := int(decoder.InputOffset())
			n.children = append(n.children, &node{raw: n.raw[end-len(value) : end : end], name: n.name, file: n.file})
		}
	}
	return n.children
}

func newDecoder(raw []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (n *node) get(name string) *node {
	members := n.members()
	if len(members) > 0 && n.byName != nil {
		return n.byName[name]
	}
	for _, member := range members {
		if member.name == name {
			return member
		}
	}
	return nil
}

// child follows one token of a JSON Pointer.
func (n *node) child(token string) *node {
	if index, err := strconv.Atoi(token); err == nil && index >= 0 && index < len(n.items()) {
		return n.items()[index]
	}
	return n.get(token)
}

// text is a string's content, or a number or boolean as written: YAML authors seldom quote those.
func (n *node) text() string {
	switch n.kind() {
	case '"', '0', 't', 'f':
		return rawjson.Text(n.raw)
	}
	return ""
}

// texts reads a list of texts, or one text alone.
func (n *node) texts() []string {
	if n.kind() == '"' {
		return []string{n.text()}
	}
	var texts []string
	for _, item := range n.items() {
		texts = append(texts, item.text())
	}
	return texts
}

func (n *node) isTrue() bool { return n.text() == "true" }

// ref is the node's $ref, if it has one. A property that is named $ref is none.
func (n *node) ref() (string, bool) {
	ref := n.get("$ref")
	return ref.text(), ref.kind() == '"'
}
