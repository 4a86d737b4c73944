package console

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// passage is a JSON value laid out for a person. Nothing of the value is left out.
type passage struct {
	// Name is its name in the object that holds it.
	Name string
	// Form is object or list, which have Parts; or text, prose, blob or json, which have Text.
	Form  string
	Text  string
	Parts []passage
	// Letter marks an object that reads as an email.
	Letter bool
}

var letterHead = []string{"from", "to", "cc", "bcc", "replyto", "reply_to", "subject"}

// layOut sets out an input. Every name that says who gets a message comes before its text.
func layOut(input jsontext.Value) passage {
	p := passageOf("", rawjson.PlainNumbers(input), 0)
	if p.Form != "object" {
		return p
	}
	has := func(name string) bool {
		return slices.ContainsFunc(p.Parts, func(part passage) bool { return strings.EqualFold(part.Name, name) })
	}
	p.Letter = has("subject") && (has("to") || has("bcc"))
	for i, part := range p.Parts {
		if part.Form == "text" && slices.Contains(proseNames, strings.ToLower(part.Name)) {
			p.Parts[i].Form = "prose"
		}
	}
	rank := func(part passage) int {
		switch i := slices.Index(letterHead, strings.ToLower(part.Name)); {
		case i >= 0 && p.Letter:
			return i - len(letterHead)
		case part.Form == "prose":
			return 2
		case part.Parts != nil:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(p.Parts, func(a, b passage) int { return rank(a) - rank(b) })
	return p
}

func passageOf(name string, value jsontext.Value, depth int) passage {
	// Past these a layout is no easier to read than JSON, and far larger.
	const deepest, mostParts, longestWord = 4, 5000, 1000
	p := passage{Name: name, Form: "json", Text: rawjson.Text(value)}
	switch {
	case value.Kind() == '"' && p.Text == "":
		p.Text = `""`
	case value.Kind() == '"' && len(p.Text) > longestWord && !strings.ContainsAny(p.Text, " \n"):
		p.Form = "blob"
	case value.Kind() == '"':
		p.Form = "text"
	case depth > deepest || bytes.Count(value, []byte(",")) > mostParts:
		p.Text = pretty(value)
	default:
		for _, member := range rawjson.Members(value) {
			p.Form, p.Parts = "object", append(p.Parts, passageOf(member.Name, member.Value, depth+1))
		}
		for _, element := range elementsOf(value) {
			part := passageOf("", element, depth+1)
			if part.Form == "list" { // rows below rows would hide where each list ends
				part = passage{Form: "json", Text: string(rawjson.Compact(element))}
			}
			p.Form, p.Parts = "list", append(p.Parts, part)
		}
	}
	return p
}
