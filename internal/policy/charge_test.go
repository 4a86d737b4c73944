package policy

import "testing"

func TestWhichInputsShareALimit(t *testing.T) {
	keyOf := func(input string) string {
		j := judging{Policy: &Policy{}, facts: factsFor(input)}
		key, _ := j.sharer(boundLimit{CompiledLimit: &CompiledLimit{Limit: &Limit{Per: PerInput}}})
		return key
	}
	first := keyOf(`{"amount":100,"items":[{"id":1}]}`)
	for input, same := range map[string]bool{
		`{"items":[{"id":1}], "amount":1e2}`:                              true,
		`{"amount":100,"items":[{"id":1}],"metadata":{ }}`:                true,
		`{"a":null,"amount":100,"b":[],"items":[{"id":1,"note":""}]}`:     true,
		`{"amount":"100","items":[{"id":"1"}],"metadata":{"a":{"b":{}}}}`: true,
		`{"amount":100,"items":[{"id":1}],"metadata":{"a":0}}`:            false,
		`{"amount":100,"items":[{"id":1}],"notify":false}`:                false,
		`{"amount":100,"items":[null,{"id":1}]}`:                          false,
	} {
		if (keyOf(input) == first) != same {
			t.Errorf("%s has the key %s", input, keyOf(input))
		}
	}
}
