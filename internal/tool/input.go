package tool

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
)

// InputType is the declared type of an input.
type InputType string

// The input types.
const (
	TypeString  InputType = "string"
	TypeNumber  InputType = "number"
	TypeBoolean InputType = "boolean"
	TypeJSON    InputType = "json"
	TypeFile    InputType = "file"
)

// Input is one declared input. It is required unless it has a default.
type Input struct {
	Name        string         `json:"name"`
	Type        InputType      `json:"type" doc:"The kind of value."`
	Description string         `json:"description,omitzero"`
	Default     jsontext.Value `json:"default,omitzero" doc:"Makes the input optional."`
}

// InputSchema is the JSON Schema that accepts exactly these inputs, in their declared order.
func InputSchema(inputs []Input) (jsontext.Value, error) {
	type property struct {
		Type        InputType      `json:"type,omitzero"`
		Description string         `json:"description,omitzero"`
		Default     jsontext.Value `json:"default,omitzero"`
		Properties  jsontext.Value `json:"properties,omitzero"`
	}
	var properties rawjson.Object
	var required []string
	for _, input := range inputs {
		described := property{Type: input.Type, Description: input.Description, Default: input.Default}
		switch input.Type {
		case TypeJSON:
			described.Type = ""
		case TypeFile:
			described.Type, described.Properties = "object", jsontext.Value(FileMembers)
			described.Description = cmp.Or(input.Description, "A file: give one of file, base64 and text.")
		}
		encoded, err := json.Marshal(described)
		if err != nil {
			return nil, err
		}
		properties = append(properties, rawjson.Member{Name: input.Name, Value: encoded})
		if input.Default == nil {
			required = append(required, input.Name)
		}
	}
	return ObjectSchema(properties, required)
}

// ObjectSchema is the JSON Schema of an object that has these properties and no others.
func ObjectSchema(properties rawjson.Object, required []string) (jsontext.Value, error) {
	return json.Marshal(struct {
		Type                 string         `json:"type"`
		Properties           jsontext.Value `json:"properties"`
		Required             []string       `json:"required,omitempty"`
		AdditionalProperties bool           `json:"additionalProperties"`
	}{"object", properties.JSON(), required, false})
}
