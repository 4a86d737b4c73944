package policy

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// arguments is the tree of the arguments that an allow rule has an opinion on. A list's items share its node.
type arguments struct {
	fields map[string]*arguments
	// read covers a plain value here, and whole covers anything.
	read, whole bool
}

// coveredBy gives the arguments that a condition reads, and those that are free. when may be nil.
func coveredBy(when *formula, free []string) *arguments {
	root := new(arguments)
	for _, path := range free {
		root.at(strings.Split(path, ".")).whole = true
	}
	if when == nil {
		return root
	}
	for _, read := range when.reads {
		if !read.partial {
			node := root.at(read.path)
			node.read, node.whole = true, node.whole || read.whole
		}
	}
	return root
}

func (a *arguments) at(path []string) *arguments {
	for _, name := range path {
		if a.fields[name] == nil {
			if a.fields == nil {
				a.fields = map[string]*arguments{}
			}
			a.fields[name] = new(arguments)
		}
		a = a.fields[name]
	}
	return a
}

// cover reports whether every value of an input is covered, however deep it lies.
func (a *arguments) cover(input jsontext.Value) bool {
	return a.coverNext(jsontext.NewDecoder(bytes.NewBuffer(input)))
}

func (a *arguments) coverNext(decoder *jsontext.Decoder) bool {
	if a == nil {
		return false
	}
	kind := decoder.PeekKind()
	if a.whole || kind != '{' && kind != '[' {
		return decoder.SkipValue() == nil && (a.whole || a.read)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return false
	}
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		inner := a
		if kind == '{' {
			name, err := decoder.ReadToken()
			if err != nil {
				return false
			}
			inner = a.fields[name.String()]
		}
		if !inner.coverNext(decoder) {
			return false
		}
	}
	_, err := decoder.ReadToken()
	return err == nil
}
