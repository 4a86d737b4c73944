package console

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/project"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

func (c *console) mountTools() {
	c.private("/tools", showTools, nil)
	c.private("/tools/{name}", withTrial(func(*trial) error { return nil }), actions{
		"run": withTrial((*trial).run), "as-json": withTrial((*trial).asJSON), "as-form": withTrial((*trial).asForm),
	})
}

// stages are the choices of environment and version.
type stages struct {
	Environments []string
	Environment  string
	Draft        bool
	MayDraft     bool
}

// stages offers the environments of one project, or of all if its id is empty.
func (v *visit) stages(projectID string) (stages, error) {
	s := stages{Environment: cmp.Or(v.query("environment"), project.Main), Draft: v.query("version") == "draft", MayDraft: v.caller.MayRunDraft()}
	projects, err := v.Projects.List(v.ctx, v.caller)
	for _, p := range projects {
		for _, environment := range p.Environments {
			if cmp.Or(projectID, p.ID) == p.ID && !slices.Contains(s.Environments, environment.Alias) {
				s.Environments = append(s.Environments, environment.Alias)
			}
		}
	}
	return s, err
}

// Offered reports whether there is anything to choose.
func (s stages) Offered() bool { return len(s.Environments) > 1 || s.MayDraft && s.Environments != nil }

// Address is a path with the choice as its query.
func (s stages) Address(path string) string {
	query := url.Values{}
	if s.Environment != project.Main {
		query.Set("environment", s.Environment)
	}
	if s.Draft {
		query.Set("version", "draft")
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func showTools(v *visit) error {
	chosen, err := v.stages("")
	if err != nil {
		return err
	}
	tools, err := v.Tools.List(v.ctx, v.caller, toolset.Query{Text: v.query("q"), Limit: v.offset() + pageSize + 1, Environment: chosen.Environment, Draft: chosen.Draft})
	if err != nil {
		return err
	}
	return v.render("tools", "Tools", struct {
		access.List[toolset.Summary]
		Stages stages
	}{pageOf(v, tools), chosen})
}

// trial is the page of one tool.
type trial struct {
	Tool   toolset.Summary
	Stages stages
	// The input is typed into Fields, or as Raw if AsJSON is set.
	Fields          fields
	Raw             string
	AsJSON, HasForm bool
	// Key makes sending the form twice one call.
	Key      string
	Result   *result
	Snippets []snippet

	visit *visit
	ref   toolset.Ref
}

// withTrial shows a tool's page after a step on what was typed.
func withTrial(step func(*trial) error) handler {
	return func(v *visit) error {
		t, err := newTrial(v)
		if err != nil {
			return err
		}
		if err := step(t); err != nil {
			v.refuse(err)
			t.Fields.blame(v.problem, "")
		}
		input, _ := t.input() // without one, the snippets show an empty call
		t.Snippets = snippets(v.Access.URL(""), t.ref, input)
		return v.render("tool", t.Tool.Name, t)
	}
}

func newTrial(v *visit) (t *trial, err error) {
	t = &trial{visit: v, Key: rand.Text(), Raw: cmp.Or(v.field("raw"), "{}"), Stages: stages{Environment: project.Main}}
	t.ref = toolset.Ref{Name: v.path("name"), Environment: v.query("environment"), Draft: v.query("version") == "draft"}
	if t.Tool, err = v.Tools.Describe(v.ctx, v.caller, t.ref); err != nil {
		return nil, err
	}
	if t.Tool.Tool.Stage != nil {
		t.Stages, err = v.stages(t.Tool.Tool.OwnerID())
	}
	t.Fields, t.HasForm = inputFields(t.Tool.InputSchema)
	t.Fields.take(v.form)
	t.AsJSON = !t.HasForm || v.form.Has("raw")
	return t, err
}

func (t *trial) input() (jsontext.Value, error) {
	if !t.AsJSON {
		return t.Fields.object()
	}
	if err := tool.CheckJSON(jsontext.Value(t.Raw)); err != nil {
		return nil, err
	}
	return jsontext.Value(t.Raw), nil
}

func (t *trial) asJSON() error {
	input, err := t.input()
	if err == nil {
		t.Raw, t.AsJSON = pretty(input), true
	}
	return err
}

// asForm changes the view only if the form would send the same input.
func (t *trial) asForm() error {
	input, err := t.input()
	if err != nil {
		return err
	}
	t.Fields.fill(input)
	if again, _ := t.Fields.object(); !bytes.Equal(tool.Canonical(again), tool.Canonical(input)) || bytes.Contains(input, []byte(`\r`)) {
		return tool.InvalidField("", "The form cannot hold all of this input, so it stays JSON.")
	}
	t.AsJSON = false
	return nil
}

func (t *trial) run() error {
	v := t.visit
	input, err := t.input()
	if err != nil {
		return err
	}
	call := door.Call(v.r, "console")
	call.Tool, call.Input, call.IdempotencyKey = t.ref, input, v.field("key")
	call.Queue, call.MaxOutputBytes = true, shownOutput.MaxOutputBytes
	execution, err := v.Executions.Run(v.ctx, v.caller, call)
	if err == nil {
		t.Result = resultOf(execution)
	}
	return err
}

// shownOutput reads as much of an output as a page shows.
var shownOutput = execute.Reading{MaxOutputBytes: maxIndented}
