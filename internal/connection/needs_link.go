package connection

import (
	"context"
	"net/url"
	"slices"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/tool"
)

// LinkForNeed makes the connect link behind a Need's page, for the person whom that was meant for.
// asked is the page's query. Whoever wrote it gains nothing that the person does not tick.
func (s *Service) LinkForNeed(
	ctx context.Context, caller *access.Caller, personID string, asked url.Values,
) (IssuedLink, error) {
	if !caller.IsPerson() || caller.ID != personID {
		return IssuedLink{}, tool.Errorf(tool.CodeForbidden, "This link is for someone else than %s. Sign in as the "+
			"person whose assistant showed it.", caller.Name)
	}
	if err := s.Access.Admit(caller); err != nil {
		return IssuedLink{}, err
	}
	agentID := asked.Get("automation")
	wanted := NewLink{Connector: asked.Get("connector"), Name: asked.Get("name"), Scope: ScopePersonal}
	existing, err := s.existingFor(ctx, caller, wanted, agentID)
	if err != nil {
		return IssuedLink{}, err
	}
	if existing != nil {
		wanted.Name = existing.Name
	}
	var declined []NewConsent
	if agentID != "" {
		agent, err := s.Store.AutomationFor(ctx, caller.WorkspaceID, caller.ID, agentID)
		if err != nil {
			return IssuedLink{}, access.OrNotFound(err, "The agent that asked for this no longer exists.")
		}
		agentID = agent.ID
		needed := NewConsent{Automation: agent.Name, Tool: asked.Get("tool"), Effect: tool.Effect(asked.Get("effect"))}
		// The wider consents are offered unticked, so that the person need not be asked for each tool.
		reads := NewConsent{Automation: agent.Name, Tool: allTools, Effect: tool.EffectRead}
		wider := []NewConsent{reads}
		tokens, err := s.Access.RightsOf(ctx, agent.ID, 0)
		if err != nil {
			return IssuedLink{}, err
		}
		if slices.ContainsFunc(tokens, func(token access.Rights) bool { return !token.ReadsOnly }) {
			wider = append(wider, NewConsent{Automation: agent.Name, Tool: allTools})
		}
		declined = without(wider, []NewConsent{needed})
		wanted.Consents = append([]NewConsent{needed}, declined...)
	}
	l, err := s.completeLink(ctx, caller, wanted)
	if err != nil {
		return IssuedLink{}, err
	}
	l.AgentID = agentID
	if existing != nil {
		declined = without(declined, l.given(existing))
	}
	l.Declined = declined
	return s.issue(ctx, caller, l)
}

// existingFor finds the person's connection that a need means: the one of that name, or else one to the same
// service whose tools the agent could run. The agent cannot know of that one until it has a consent.
func (s *Service) existingFor(
	ctx context.Context, caller *access.Caller, wanted NewLink, agentID string,
) (*Connection, error) {
	named, err := s.Named(ctx, caller.WorkspaceID, caller.ID, wanted.Name)
	if named != nil || err != nil || agentID == "" {
		return named, err
	}
	own, err := s.Of(ctx, caller.WorkspaceID, caller.ID)
	if err != nil {
		return nil, err
	}
	tokens, err := s.Access.RightsOf(ctx, agentID, 0)
	for _, c := range own {
		if c.Connector == wanted.Connector && c.Status() != StatusDisabled && c.isListedBy(tokens, allTools) {
			return c, err
		}
	}
	return nil, err
}
