package openapi

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/errand-run/errand/internal/tool"
)

const maxNameLength = 120

// assignNames names every operation, whatever the filters choose and in whatever order they are
// written. Operations that would share a name all give it up, so that a name never moves to another one.
func assignNames(operations []*operation) {
	written := map[string]int{}
	for _, op := range operations {
		op.name = plainName(op.id)
		written[op.name]++
	}
	claimed := map[string]int{}
	for _, op := range operations {
		switch {
		case op.name == "":
			op.renamed = "it has no operationId"
		case written[op.name] > 1:
			op.renamed = fmt.Sprintf("another operation has the operationId %q too", brief(op.id))
		}
		if op.renamed != "" {
			op.name = plainName(strings.ToLower(op.method) + "/" + op.path)
		}
		claimed[op.name]++
	}
	for _, op := range operations {
		if op.renamed != "" && claimed[op.name] > 1 || len(op.name) > maxNameLength {
			sum := sha256.Sum256([]byte(op.subject()))
			op.name = fmt.Sprintf("%s_%x", strings.TrimSuffix(tool.Shorten(op.name, maxNameLength-9), "…"), sum[:4])
		}
	}
}

// plainName writes one underscore for each run of characters that would need escaping in a URL or a shell.
func plainName(text string) string {
	return strings.Trim(strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.-", r)
	}), "_"), ".")
}
