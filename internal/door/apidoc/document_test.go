package apidoc

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestEverythingIsNamedAndDescribed(t *testing.T) {
	encoded, err := Document("test", "http://errand.example")
	if err != nil {
		t.Fatal(err)
	}
	var d document
	if err := json.Unmarshal(encoded, &d); err != nil {
		t.Fatal(err)
	}
	for name, object := range d.Components.Schemas {
		if strings.Contains(name, ".") {
			t.Errorf("the type %s needs an entry in names.go", name)
		}
		for field, property := range object.Properties {
			if property.Description == "" {
				t.Errorf("the field %s of %s needs a doc tag", field, name)
			}
		}
	}
	for goType, chosen := range names {
		if d.Components.Schemas[chosen.name] == nil {
			t.Errorf("names.go lists %s, which the API does not use", goType)
		}
	}
	for path, operations := range d.Paths {
		for _, operation := range operations {
			for _, parameter := range operation.Parameters {
				if parameter.Description == "" {
					t.Errorf("the parameter %s of %s needs an entry in parameters.go", parameter.Name, path)
				}
			}
		}
	}
}
