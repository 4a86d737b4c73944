package console

import (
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
	// Ticked holds the ids of the sources that are ticked.
	Ticked    map[string]bool
	ReadsOnly bool
}

func postedChoice(v *visit) agent.Choice {
	return agent.Choice{SourceIDs: v.form["source"], ReadsOnly: v.form.Has("readsOnly")}
}

func showAuthorize(v *visit, request *agent.Request) error {
	workspaces, err := v.Access.Workspaces(v.ctx, v.caller)
	if err != nil {
		return err
	}
	choice := postedChoice(v)
	if v.form == nil {
		if choice, err = v.Agents.Propose(v.ctx, v.caller, request); err != nil {
			return err
		}
	}
	page := authorizePage{request, workspaces, map[string]bool{}, choice.ReadsOnly}
	for _, id := range choice.SourceIDs {
		page.Ticked[id] = true
	}
	v.letFormsLeave()
	return v.render("authorize", "Allow "+request.Client+"?", page)
}

func allowAgent(v *visit, request *agent.Request) error {
	if err := v.Access.AdmitChange(v.caller); err != nil {
		return err
	}
	address, err := v.Agents.Allow(v.ctx, v.caller, request, postedChoice(v))
	if err != nil {
		return err
	}
	return v.redirect(address)
}
