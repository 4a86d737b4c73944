package apidoc

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/execute"
)

// schema is a JSON Schema. The empty one takes any value.
type schema struct {
	Ref         string             `json:"$ref,omitzero"`
	Description string             `json:"description,omitzero"`
	Type        string             `json:"type,omitzero"`
	Format      string             `json:"format,omitzero"`
	Encoding    string             `json:"contentEncoding,omitzero"`
	Enum        []string           `json:"enum,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitzero"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Values      *schema            `json:"additionalProperties,omitzero"`
}

func orNull(s *schema) *schema { return &schema{AnyOf: []*schema{s, {Type: "null"}}} }

// registry describes Go types as they are encoded, and holds one named schema for each struct.
type registry struct {
	schemas map[string]*schema
	types   map[string]reflect.Type
	err     error
}

func (r *registry) schemaOf(t reflect.Type) *schema {
	switch t {
	case reflect.TypeFor[jsontext.Value]():
		return &schema{}
	case reflect.TypeFor[time.Time](), reflect.TypeFor[execute.Moment]():
		return &schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[[]byte]():
		return &schema{Type: "string", Encoding: "base64"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return r.schemaOf(t.Elem())
	case reflect.String:
		return &schema{Type: "string"}
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &schema{Type: "integer", Format: "int64"}
	case reflect.Float64:
		return &schema{Type: "number"}
	case reflect.Slice:
		return &schema{Type: "array", Items: r.schemaOf(t.Elem())}
	case reflect.Map:
		return &schema{Type: "object", Values: r.schemaOf(t.Elem())}
	case reflect.Struct:
		return r.reference(t)
	}
	r.err = fmt.Errorf("the type %s has no schema", t)
	return &schema{}
}

func (r *registry) reference(t reflect.Type) *schema {
	name := nameOf(t)
	if known := r.types[name]; known == nil {
		object := &schema{Type: "object", Description: names[t.String()].description, Properties: map[string]*schema{}}
		r.types[name], r.schemas[name] = t, object
		r.addFields(object, t, false)
	} else if known != t {
		r.err = fmt.Errorf("the types %s and %s are both called %s", known, t, name)
	}
	return &schema{Ref: "#/components/schemas/" + name}
}

// nameOf is the type's name in generated clients.
func nameOf(t reflect.Type) string {
	return cmp.Or(names[t.String()].name, t.String())
}

func (r *registry) addFields(object *schema, t reflect.Type, optional bool) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		pointer := field.Type.Kind() == reflect.Pointer
		switch {
		case field.Anonymous && name == "" && pointer:
			r.addFields(object, field.Type.Elem(), true)
		case field.Anonymous && name == "":
			r.addFields(object, field.Type, optional)
		case name != "" && name != "-":
			property, omitted := r.schemaOf(field.Type), strings.Contains(options, "omit")
			if values := field.Tag.Get("enum"); values != "" {
				property.Enum = strings.Split(values, ",")
			}
			if pointer && !omitted && field.Tag.Get("nullable") != "false" {
				property = orNull(property)
			}
			property.Description = cmp.Or(field.Tag.Get("doc"), commonFields[name])
			object.Properties[name] = property
			if !optional && !omitted {
				object.Required = append(object.Required, name)
			}
		}
	}
}
