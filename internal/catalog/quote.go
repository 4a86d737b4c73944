package catalog

import (
	"regexp"
	"strings"
	"sync"
)

// Each function here writes text as one literal of a query language, so that it cannot add a condition.

// backslashed puts a backslash in front of each of the special characters, and of each backslash.
func backslashed(text, special string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r == '\\' || strings.ContainsRune(special, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// onOneLine is for languages in which a literal ends at the line's end. It must follow backslashed.
func onOneLine(text string) string { return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(text) }

// quoteSingle serves Google Drive's queries.
func quoteSingle(text string) string { return "'" + backslashed(text, "'") + "'" }

// quoteDouble serves Airtable's formulas, Shopify's search, JQL and CQL.
func quoteDouble(text string) string { return `"` + onOneLine(backslashed(text, `"`)) + `"` }

func quoteOData(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func quoteSOQL(text string) string { return "'" + onOneLine(backslashed(text, `'"`)) + "'" }

// quoteSOQLContains is the pattern for LIKE that finds the text anywhere.
func quoteSOQLContains(text string) string { return "'%" + onOneLine(backslashed(text, `'"%_`)) + "%'" }

var soslWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\s\pZ]+`) })

// quoteSOSL is the term after FIND. Its operators are words, in any letter case, which only quotes make text.
func quoteSOSL(text string) string {
	return "{" + soslWord().ReplaceAllStringFunc(text, func(word string) string {
		switch strings.ToLower(word) {
		case "and", "or", "not":
			return `"` + word + `"`
		}
		return backslashed(word, `?&|!{}[]()^~*:"'+-`)
	}) + "}"
}
