package execute

import (
	"context"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/tool"
)

// What came from a personal connection stays readable to an automation only while the owner's consent stands.

var errWithdrawn = tool.Errorf(tool.CodeForbidden,
	"This call has run, but the owner of a connection that it used has since ended their consent, "+
		"so its result is not shown.")

// personalUse is one run of a personal connection's tool.
type personalUse struct {
	OwnerID string `json:"owner"`
	Tool    string `json:"tool"`
	Write   bool   `json:"write,omitzero"`
}

// personalUses lists the runs whose data the call's output or error may hold.
func (r *record) personalUses() []personalUse {
	switch {
	case !r.wasRun():
		return nil
	case r.OwnerID != "":
		return []personalUse{{r.OwnerID, r.Tool, r.detail.Write}}
	}
	return r.detail.Personal
}

// notePersonalUses adds those of an inner call to the code's own.
func (d *detail) notePersonalUses(inner *record) {
	for _, use := range inner.personalUses() {
		if !slices.Contains(d.Personal, use) {
			d.Personal = append(d.Personal, use)
		}
	}
}

// hasConsent reports whether the caller owns each connection, or still has its owner's consent to the tool.
// It is false if that cannot be found out.
func (s *Service) hasConsent(ctx context.Context, caller *access.Caller, uses ...personalUse) bool {
	return !slices.ContainsFunc(uses, func(use personalUse) bool {
		if caller.ActsAs(use.OwnerID) {
			return false
		}
		connections, effect := s.Tools.Connections, tool.EffectRead
		if use.Write {
			effect = tool.EffectWrite
		}
		connectionName, toolName, _ := strings.Cut(use.Tool, ".")
		on, err := connections.Named(ctx, caller.WorkspaceID, use.OwnerID, connectionName)
		return err != nil || on == nil || !connections.Consented(on, caller, toolName, effect)
	})
}
