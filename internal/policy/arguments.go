package policy

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// arguments is the tree of the arguments that an allow rule has an opinion on. A list's items share its node.
type arguments struct {
	fields map[string]*arguments
	// read covers a plain value here.
	read bool
	// wholeIn says inside how many lists anything here is covered. It holds 0 for the value itself.
	wholeIn []int
}

// coveredBy gives the arguments that a condition reads, and those that are free. when may be nil.
func coveredBy(when *formula, free []string) *arguments {
	root := new(arguments)
	for _, path := range free {
		root.at(strings.Split(path, ".")).wholeIn = []int{0}
	}
	if when == nil {
		return root
	}
	for _, read := range when.reads {
		if !read.partial {
			node := root.at(read.path)
			node.read = true
			if read.whole {
				node.wholeIn = append(node.wholeIn, read.loops)
			}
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
	return a.coverNext(jsontext.NewDecoder(bytes.NewBuffer(input)), 0)
}

// coverNext judges the next value, which lies inside so many lists since the last name.
func (a *arguments) coverNext(decoder *jsontext.Decoder, lists int) bool {
	if a == nil {
		return false
	}
	kind, whole := decoder.PeekKind(), slices.Contains(a.wholeIn, lists)
	if whole || kind != '{' && kind != '[' {
		return decoder.SkipValue() == nil && (whole || a.read)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return false
	}
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		inner, innerLists := a, lists+1
		if kind == '{' {
			name, err := decoder.ReadToken()
			if err != nil {
				return false
			}
			inner, innerLists = a.fields[name.String()], 0
		}
		if !inner.coverNext(decoder, innerLists) {
			return false
		}
	}
	_, err := decoder.ReadToken()
	return err == nil
}
