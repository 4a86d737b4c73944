package graphql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/lexer"
	"github.com/vektah/gqlparser/v2/parser"
)

const (
	maxSchemaTokens = 500_000
	// longestName keeps one long name from being repeated in every tool.
	longestName = 255
	maxNesting  = 64
)

// schema is what tools are made from. Deprecated fields are left out, as introspection leaves them out.
type schema struct {
	types map[string]*ast.Definition
	// query and mutation name the root types.
	query, mutation string
}

// parseSchema reads a schema file: the schema language, or the JSON that introspection gives.
func parseSchema(text string) (*schema, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return parseIntrospection([]byte(text))
	}
	source := &ast.Source{Input: text}
	if err := checkSize(source); err != nil {
		return nil, err
	}
	document, err := parser.ParseSchema(source)
	if err != nil {
		return nil, fmt.Errorf("it is no GraphQL schema: %s", strings.TrimPrefix(err.Error(), "input:"))
	}
	s := &schema{types: map[string]*ast.Definition{}, query: "Query", mutation: "Mutation"}
	for _, definition := range slices.Concat(document.Definitions, document.Extensions) {
		s.add(definition)
	}
	if len(document.Schema) > 0 {
		s.query, s.mutation = "", ""
	}
	for _, roots := range slices.Concat(document.Schema, document.SchemaExtension) {
		for _, root := range roots.OperationTypes {
			switch root.Operation {
			case ast.Query:
				s.query = root.Type
			case ast.Mutation:
				s.mutation = root.Type
			}
		}
	}
	return s, nil
}

// checkSize comes before the parser, which calls itself for each bracket.
func checkSize(source *ast.Source) error {
	tokens, depth := lexer.New(source), 0
	for range maxSchemaTokens {
		token, err := tokens.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			return nil //nolint:nilerr // the parser reports it, with its place
		}
		switch token.Kind {
		case lexer.BraceL, lexer.BracketL:
			depth++
		case lexer.BraceR, lexer.BracketR:
			depth--
		}
		if token.Kind == lexer.Name && len(token.Value) > longestName {
			return fmt.Errorf("a name in line %d has more than %d characters", token.Pos.Line, longestName)
		}
		if depth > maxNesting {
			return fmt.Errorf("it nests more than %d deep", maxNesting)
		}
	}
	return errors.New("it has more than 500,000 words and signs")
}

// add enters a type, or extends the one of that name.
func (s *schema) add(definition *ast.Definition) {
	definition.Fields = slices.DeleteFunc(definition.Fields, func(field *ast.FieldDefinition) bool {
		return field.Directives.ForName("deprecated") != nil
	})
	known := s.types[definition.Name]
	if known == nil {
		s.types[definition.Name] = definition
		return
	}
	known.Fields = append(known.Fields, definition.Fields...)
	known.EnumValues = append(known.EnumValues, definition.EnumValues...)
	known.Types = append(known.Types, definition.Types...)
	known.Interfaces = append(known.Interfaces, definition.Interfaces...)
}

// composite is the definition of a type that needs a selection, and nil for a scalar or an enum.
func (s *schema) composite(of *ast.Type) *ast.Definition {
	if definition := s.types[of.Name()]; definition != nil && definition.IsCompositeType() {
		return definition
	}
	return nil
}

// leadingToMutations finds the types from which a selection could reach the mutations. Few schemas have any.
func (s *schema) leadingToMutations() map[string]bool {
	reachedFrom := map[string][]string{}
	for name, definition := range s.types {
		for _, field := range definition.Fields {
			reachedFrom[field.Type.Name()] = append(reachedFrom[field.Type.Name()], name)
		}
		for _, member := range definition.Types {
			reachedFrom[member] = append(reachedFrom[member], name)
		}
		reachedFrom[name] = append(reachedFrom[name], definition.Interfaces...)
	}
	leading := map[string]bool{}
	for waiting := []string{s.mutation}; len(waiting) > 0; waiting = waiting[1:] {
		if name := waiting[0]; !leading[name] {
			leading[name] = true
			waiting = append(waiting, reachedFrom[name]...)
		}
	}
	return leading
}
