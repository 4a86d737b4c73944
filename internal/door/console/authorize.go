package console

import (
	"slices"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/agent"
)

// mountAuthorize adds the page on which a person lets an MCP client be their agent.
func (c *console) mountAuthorize() {
	c.public("/oauth/authorize", withRequest(showAuthorize), actions{
		"allow": withRequest(allowAgent),
		"deny":  withRequest(func(v *visit, request *agent.Request) error { return v.redirect(request.Denied()) }),
	})
}

// withRequest reads the client's request from the address, once the person has signed in.
func withRequest(handle func(*visit, *agent.Request) error) handler {
	return func(v *visit) error {
		if v.caller == nil {
			return v.askToSignIn()
		}
		request, err := v.Agents.Review(v.ctx, v.caller, v.r.URL.Query())
		if err != nil {
			return err
		}
		if request.Refused != "" {
			return v.redirect(request.Refused)
		}
		return handle(v, request)
	}
}

type authorizePage struct {
	*agent.Request
	Workspaces []access.Workspace
	// Ticked holds the ids of the sources that are ticked: all of them, unless a form was refused.
	Ticked map[string]bool
}

func showAuthorize(v *visit, request *agent.Request) error {
	workspaces, err := v.Access.Workspaces(v.ctx, v.caller)
	if err != nil {
		return err
	}
	page := authorizePage{request, workspaces, map[string]bool{}}
	for _, source := range request.Sources {
		page.Ticked[source.ID] = v.form == nil || slices.Contains(v.form["source"], source.ID)
	}
	v.letFormsLeave()
	return v.render("authorize", "Allow "+request.Client+"?", page)
}

func allowAgent(v *visit, request *agent.Request) error {
	if err := v.Access.AdmitChange(v.caller); err != nil {
		return err
	}
	choice := agent.Choice{SourceIDs: v.form["source"], ReadsOnly: v.form.Has("readsOnly")}
	address, err := v.Agents.Allow(v.ctx, v.caller, request, choice)
	if err != nil {
		return err
	}
	return v.redirect(address)
}
