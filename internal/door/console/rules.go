package console

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/manifest"
	"github.com/errand-run/errand/internal/policy"
	"github.com/errand-run/errand/internal/project"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

func (c *console) mountRules() {
	c.private("/rules", func(v *visit) error { return showRules(v, rulesPage{}) }, actions{
		"save": saveRules, "try-text": tryRulesText, "try-draft": tryDraftRules, "try-call": tryCall,
	})
}

type rulesPage struct {
	Live     []project.LiveRules
	Projects []project.View
	// Text is the workspace's rules in the editor, and Version stands for the stored ones that it began from.
	Text, Version string
	// Report and Verdict are what a trial found.
	Report  *execute.TrialReport
	Verdict *execute.Verdict
}

func showRules(v *visit, page rulesPage) (err error) {
	if page.Live, err = v.Projects.LiveRules(v.ctx, v.caller); err != nil {
		return err
	}
	if page.Projects, err = v.Projects.List(v.ctx, v.caller); err != nil {
		return err
	}
	if page.Text, err = v.storedRules(); err != nil {
		return err
	}
	page.Version = store.Digest(page.Text)
	if v.form.Has("text") {
		page.Text = v.form.Get("text")
		// Once they have been told of another's change, saving again replaces it.
		if v.problem == nil || v.problem.Code != tool.CodeConflict {
			page.Version = v.field("version")
		}
	}
	return v.render("rules", "Rules", page)
}

func (v *visit) storedRules() (string, error) {
	set, err := v.Projects.WorkspaceRules(v.ctx, v.caller)
	if err != nil {
		return "", err
	}
	return rulesAsYAML(set)
}

// rulesAsYAML goes by way of JSON's text, which keeps the order of the keys and every digit.
func rulesAsYAML(set policy.Set) (string, error) {
	if set.IsZero() {
		return "", nil
	}
	encoded, err := json.Marshal(set)
	if err != nil {
		return "", err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(encoded, &document); err != nil {
		return "", err
	}
	restyle(&document)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	return text.String(), err
}

// restyle drops JSON's quotes and braces, and leaves a list of words on one line.
func restyle(node *yaml.Node) {
	if node.Kind != yaml.SequenceNode || len(node.Content) > 0 && node.Content[0].Kind != yaml.ScalarNode {
		node.Style = 0
	}
	for _, child := range node.Content {
		restyle(child)
	}
}

// withTypedRules gives use the rules in the editor. Each fault that it finds in them gets its line.
func (v *visit) withTypedRules(use func(policy.Set) error) error {
	if v.field("text") == "" {
		return use(policy.Set{})
	}
	set, report, err := manifest.Decode[policy.Set]("rules", []byte(v.form.Get("text")))
	if err == nil {
		err = use(*set)
		fault, ok := errors.AsType[*tool.Error](err)
		if !ok || len(fault.Details) == 0 {
			return err
		}
		report.AddError("", fault)
		err = report.Err()
	}
	return tool.InvalidField("", "%s", err)
}

func saveRules(v *visit) error {
	stored, err := v.storedRules()
	if err != nil {
		return err
	}
	if store.Digest(stored) != v.field("version") {
		return tool.Errorf(tool.CodeConflict, "Someone has changed the workspace's rules since this page was opened, so "+
			"nothing was saved. Theirs are listed here. Save again to replace them with your text.")
	}
	return v.stay(v.withTypedRules(func(set policy.Set) error {
		_, err := v.Projects.SetWorkspaceRules(v.ctx, v.caller, set)
		return err
	}), "The workspace's rules are saved, and in force.")
}

func tryRulesText(v *visit) error {
	var report execute.TrialReport
	if err := v.withTypedRules(func(set policy.Set) (err error) {
		report, err = v.Executions.TryRules(v.ctx, v.caller, execute.Trial{WorkspaceRules: &set})
		return err
	}); err != nil {
		return err
	}
	return showRules(v, rulesPage{Report: &report})
}

func tryDraftRules(v *visit) error {
	name, environment, _ := strings.Cut(v.field("draft"), "/")
	report, err := v.Executions.TryRules(v.ctx, v.caller, execute.Trial{Project: name, Environment: environment})
	if err != nil {
		return err
	}
	return showRules(v, rulesPage{Report: &report})
}

func tryCall(v *visit) error {
	call := door.Call(v.r, "console")
	call.Tool = toolset.Ref{Name: v.field("tool"), Environment: v.field("environment")}
	call.Input, call.Queue = jsontext.Value(v.field("input")), true
	verdict, err := v.Executions.DryRun(v.ctx, v.caller, call)
	if err != nil {
		return err
	}
	return showRules(v, rulesPage{Verdict: &verdict})
}

// Posted is what the page's form was sent with, whether or not it was refused.
func (s *screen) Posted(name string) string { return s.visit.form.Get(name) }
