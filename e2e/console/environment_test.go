package console_test

import (
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestAnEnvironmentsPageSaysWhatIsLive(t *testing.T) {
	t.Parallel()
	s, dana := serve(t, rig.Options{Env: []string{"OLD=old-canary"}})
	apply := func(rest string, flags ...string) {
		s.Write(rig.Files{"errand.yaml": "project: shop\n" + rest})
		s.CLI(append([]string{"apply"}, flags...)...).Want(0)
	}
	const page = "/projects/shop/main"
	apply("variables: {step: one}", "--publish")
	apply("secrets: {old: {env: OLD, hosts: [a.example]}}", "--publish")
	apply("secrets: {old: {hosts: [b.example]}}")
	dana.Open(page).Shows(200, "Goes only to a.example. Once the draft is published, it may go to b.example.")
	apply("secrets: {next: {}}")
	before := dana.Open(page).Shows(200, "The live release needs it").Lacks("Not in errand.yaml")

	s.CLI("rollback").Want(0)
	before.Submit("Publish", "do", "publish").Shows(409, "nothing was published")
	s.Get("/api/v1/projects/shop/environments").Want(200, "data.0.published", 1)
	dana.Open(page).Submit("Publish", "do", "publish").Follow().Shows(200, "is live.", "until each has a value: next.")
}
