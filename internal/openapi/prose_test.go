package openapi

import (
	"testing"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

func TestDescriptionsLoseTheirHTML(t *testing.T) {
	for given, want := range map[string]string{
		`<p>Lists <a href="/x">tasks</a> &amp; more.</p>  <ul><li><b>One</b></li></ul>`: "Lists tasks & more.\nOne",
		"Write `<b>bold</b>` for <email>.<br/>Done":                                     "Write `<b>bold</b>` for <email>.\nDone",
		"From <a> to <b>, where a < b":                                                  "From <a> to <b>, where a < b",
	} {
		description := `{"openapi":"3.0.0","paths":{"/a":{"get":{"description":` + string(rawjson.Quote(given)) + `}}}}`
		session := openSession(t, `{"spec":"api","baseUrl":"http://127.0.0.1:1"}`, `{}`)
		listing, err := session.Discover(t.Context(), tool.Discovery{Files: map[string][]byte{"api": []byte(description)}})
		if err != nil || listing.Tools[0].Description != want {
			t.Errorf("%s became %+v, %v", given, listing.Tools, err)
		}
	}
}
