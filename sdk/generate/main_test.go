package main

import (
	"os"
	"testing"
)

func TestTheClientsTypesAreCurrent(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(name); err != nil || string(got) != want {
			t.Errorf("%s is not what the API now describes. Run: go run ./sdk/generate", name)
		}
	}
}
