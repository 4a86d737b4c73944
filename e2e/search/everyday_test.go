package search_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestShortFormsFindTheirTools(t *testing.T) {
	t.Parallel()
	s, _ := withCatalog(t, rig.Options{})
	for request, want := range map[string]string{"who's oncall": ".list_on_calls", "fwd this to bob": ".forward_email"} {
		found := s.Get("/api/v1/tools?q=" + url.QueryEscape(request)).Want(200).Text("data.0.name")
		if !strings.HasSuffix(found, want) {
			t.Errorf("%s finds %q", request, found)
		}
	}
}

func TestAHostedServerShowsHowItSignsIn(t *testing.T) {
	t.Parallel()
	rig.Serve(t, rig.Options{}).CLI("connector", "show", "github_mcp").Want(0, "Sign-in:")
}
