// Package agent lets a person's own agents in: by a token that the person makes, or by an MCP client's sign-in,
// for which it is the OAuth authorization server.
package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

// Service is safe for concurrent use.
type Service struct {
	Store       *store.Store
	Access      *access.Service
	Connections *connection.Service
	Tools       *toolset.Service
	Network     *egress.Network
}

// CreateToken makes a token. One for the caller's own agent also gets their consent to the tools of their personal
// connections that it covers now.
func (s *Service) CreateToken(ctx context.Context, caller *access.Caller, asked access.NewToken) (access.Token, error) {
	token, err := s.Access.CreateToken(ctx, caller, asked)
	if err != nil || token.Owner == "" {
		return token, err
	}
	if err := s.consentToCovered(ctx, caller, token); err != nil {
		return access.Token{}, s.takeBack(ctx, caller, token.ID, err)
	}
	return token, nil
}

func (s *Service) consentToCovered(ctx context.Context, caller *access.Caller, token access.Token) error {
	tools, err := s.Tools.List(ctx, caller, toolset.Query{})
	if err != nil {
		return err
	}
	covered := map[*connection.Connection][]connection.NewConsent{}
	for _, summary := range tools {
		t := summary.Tool
		listed := token.ListsTool(t.Name) || token.ListsTool(t.ID)
		if listed && t.PersonID() != "" && t.Connection.Ready() == nil && (!token.ReadsOnly || t.Effect == tool.EffectRead) {
			covered[t.Connection] = append(covered[t.Connection], connection.NewConsent{Tool: t.Definition.Name})
		}
	}
	madeAt := store.TimeOf(token.CreatedAt)
	for c, consents := range covered {
		if err := s.Connections.ConsentToAgent(ctx, caller, c, token.AutomationID, madeAt, consents...); err != nil {
			return err
		}
	}
	return nil
}

// takeBack revokes a token that nobody has seen, as it did not get all its consents. It returns the cause.
func (s *Service) takeBack(ctx context.Context, caller *access.Caller, tokenID string, cause error) error {
	return errors.Join(cause, s.Access.RevokeToken(context.WithoutCancel(ctx), caller, tokenID))
}

// Refusal is an error in OAuth's own terms, for the client.
type Refusal struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (r *Refusal) Error() string { return r.Description }

// InvalidClient is the code of the one refusal that OAuth answers with 401.
const InvalidClient = "invalid_client"

func refuse(code, format string, args ...any) *Refusal {
	return &Refusal{code, fmt.Sprintf(format, args...)}
}
