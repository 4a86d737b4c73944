package connection

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestRulesOfAnEarlierVersionStopOnlyAChangeOfRules(t *testing.T) {
	var c Connection
	c.content.Rules.Allow = []string{"admin", "*@acme.test"}
	if _, err := c.take(Change{Enabled: new(false), Credentials: jsontext.Value(`{"token":"new-one"}`)}); err != nil {
		t.Fatalf("switching off with new credentials: %v", err)
	}
	if _, err := c.take(Change{Allow: &[]string{"*@acme.test"}}); err == nil {
		t.Fatal("a new pattern was accepted")
	}
}
