package toolset

import (
	"context"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/tool"
)

func errNotAmong(name string) error {
	return tool.Errorf(tool.CodeForbidden, "%s is kept to certain roles or people. An admin can add you under allow.", name)
}

func errNotListed(name string) error {
	refusal := tool.Errorf(tool.CodeForbidden, "This token's tools do not include %s. "+
		"Make one that does with `errand token create`, or sign in again and tick it.", tool.Cut(name, 300))
	refusal.Reason = tool.ReasonNotListed
	return refusal
}

// obstacle is what keeps a caller from a tool.
type obstacle int

const (
	lacksNothing obstacle = iota
	lacksListing
	lacksWrites
	lacksAllow
	lacksConsent
)

func (s *Service) obstacleTo(caller *access.Caller, t *Tool) obstacle {
	switch {
	case caller.Rights.ReadsOnly && t.Effect != tool.EffectRead:
		return lacksWrites
	case caller.ActsAs(t.PersonID()):
		return lacksNothing
	case !caller.Lists(t.Name) && !caller.Lists(t.ID) && (t.PersonID() == "" || !caller.ListsOwnTools()):
		return lacksListing
	case t.PersonID() == "" && caller.IsKeptFrom(t.OwnerID()):
		return lacksListing
	case t.PersonID() != "":
		if !s.Connections.Consented(t.Connection, caller, t.Definition.Name, t.Effect) {
			return lacksConsent
		}
	case !allowedBy(t.Rules(), caller, t) || t.Main != nil && !allowedBy(t.Main.Rules, caller, t):
		return lacksAllow
	}
	return lacksNothing
}

// MustBeOnToken refuses a tool that the caller's token itself rules out. One that is gone, or that lacks only a
// person's consent or a place under allow, passes.
func (s *Service) MustBeOnToken(ctx context.Context, caller *access.Caller, ref Ref) error {
	if ref.Draft && !caller.MayRunDraft() {
		return errDraft
	}
	found, err := s.Find(ctx, caller, ref)
	if found.Tool == nil {
		return nil
	}
	if lacks := s.obstacleTo(caller, found.Tool); lacks == lacksListing || lacks == lacksWrites {
		return err
	}
	return nil
}

// Permit refuses a caller who knows of the tool but may not run it.
func (s *Service) Permit(caller *access.Caller, t *Tool) error {
	switch s.obstacleTo(caller, t) {
	case lacksListing:
		return errNotListed(t.Name)
	case lacksWrites:
		return tool.Errorf(tool.CodeForbidden, "This token was given reads only, and %s may change something.", t.Name)
	case lacksAllow:
		return errNotAmong(t.Name)
	case lacksConsent:
		return tool.Errorf(tool.CodeForbidden, "The owner of this connection has not given %s consent to run %s on it as it is now. Ask them for it.", caller.Name, t.Name)
	}
	return nil
}
