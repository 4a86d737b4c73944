package agent

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

// Request is a client's request to become a person's agent.
type Request struct {
	// Client is the name that it gives itself. Publisher is the host of its metadata document, if it has one.
	Client, Publisher string
	// ReturnsTo says where the answer goes.
	ReturnsTo string
	// Sources are what the person can let it use.
	Sources []Source
	// Refused is set if the request is faulty. It is the address that tells the client so.
	Refused string

	issuer, clientID, challenge, state, redirect string
}

// Source is a project or connection with tools that the person may run.
type Source struct {
	ID, Name string
	// Connection is nil for a project.
	Connection   *connection.Connection
	Tools, Reads int
}

// IsPersonal is true for one of the person's own connections.
func (s Source) IsPersonal() bool { return s.Connection != nil && s.Connection.IsPersonal() }

// Choice is what the person ticked.
type Choice struct {
	SourceIDs []string
	ReadsOnly bool
}

// effect is the most that a tool of the choice may do.
func (c Choice) effect() tool.Effect {
	if c.ReadsOnly {
		return tool.EffectRead
	}
	return tool.EffectWrite
}

// Review reads the query of an authorization request. An error is for the person alone,
// since the client or its address cannot be trusted with it.
func (s *Service) Review(ctx context.Context, caller *access.Caller, query url.Values) (*Request, error) {
	if err := access.MustHaveAccount(caller); err != nil {
		return nil, err
	}
	client, err := s.client(ctx, caller, query.Get("client_id"))
	if err != nil {
		return nil, err
	}
	r := &Request{
		Client: client.Name, issuer: s.Access.URL(""), clientID: client.ID,
		challenge: query.Get("code_challenge"), state: query.Get("state"), redirect: query.Get("redirect_uri"),
	}
	if r.redirect == "" && len(client.RedirectURIs) == 1 {
		r.redirect = client.RedirectURIs[0]
	}
	isAsked := func(registered string) bool { return sameRedirect(registered, r.redirect) }
	if checkRedirect(r.redirect) != nil || !slices.ContainsFunc(client.RedirectURIs, isAsked) {
		return nil, tool.Errorf(tool.CodeValidation, "%s asks to return to an address that it did not register, "+
			"so nothing was allowed. Remove this server in the app, and add it again.", client.Name)
	}
	redirect, _ := url.Parse(r.redirect) // it was checked
	r.ReturnsTo = returnsTo(redirect)
	if document, err := url.Parse(client.ID); err == nil {
		r.Publisher = document.Host
	}
	if refusal := s.checkRequest(query); refusal != nil {
		r.Refused = r.refusal(refusal)
		return r, nil
	}
	r.Sources, err = s.sourcesOf(ctx, caller)
	return r, err
}

func (s *Service) checkRequest(query url.Values) *Refusal {
	challenge, err := base64.RawURLEncoding.DecodeString(query.Get("code_challenge"))
	switch {
	case query.Get("response_type") != "code":
		return refuse("unsupported_response_type", "response_type must be code.")
	case err != nil || len(challenge) != sha256.Size || query.Get("code_challenge_method") != "S256":
		return refuse("invalid_request", "PKCE is required: send a code_challenge, with code_challenge_method=S256.")
	}
	return s.checkResources(query["resource"])
}

func (s *Service) sourcesOf(ctx context.Context, caller *access.Caller) ([]Source, error) {
	tools, err := s.Tools.List(ctx, caller, toolset.Query{})
	var sources []Source
	for _, summary := range tools { // they come owner by owner
		t := summary.Tool
		if !t.IsActive || t.PersonID() != "" && t.Connection.Ready() != nil {
			continue
		}
		if len(sources) == 0 || sources[len(sources)-1].ID != t.OwnerID() {
			sources = append(sources, Source{ID: t.OwnerID(), Name: t.OwnerName(), Connection: t.Connection})
		}
		source := &sources[len(sources)-1]
		source.Tools++
		if t.Effect == tool.EffectRead {
			source.Reads++
		}
	}
	return sources, err
}

// Propose gives the choice that the person starts from: their last for this client, or else everything.
func (s *Service) Propose(ctx context.Context, caller *access.Caller, r *Request) (Choice, error) {
	last, err := s.Access.LastGrant(ctx, caller, r.clientID, r.Client)
	if err != nil {
		return Choice{}, err
	}
	choice := Choice{ReadsOnly: last != nil && last.ReadsOnly}
	for _, source := range r.Sources {
		ticked := last == nil || slices.Contains(last.SourceIDs, source.ID)
		if !ticked && source.IsPersonal() {
			// A consent to single tools is no tick, which would allow them all.
			ticked = s.Connections.Consented(source.Connection, &access.Caller{ID: last.AutomationID}, "*", choice.effect())
		}
		if ticked {
			choice.SourceIDs = append(choice.SourceIDs, source.ID)
		}
	}
	return choice, nil
}

// Allow makes the client an agent of the caller, and returns the address that hands it its code.
func (s *Service) Allow(ctx context.Context, caller *access.Caller, r *Request, choice Choice) (string, error) {
	if r.Refused != "" {
		return r.Refused, nil
	}
	rights, consent := access.Rights{ReadsOnly: choice.ReadsOnly}, connection.NewConsent{Tool: "*"}
	if choice.ReadsOnly {
		consent.Effect = tool.EffectRead
	}
	var own []*connection.Connection
	var sourceIDs []string
	for _, source := range r.Sources {
		switch {
		case !slices.Contains(choice.SourceIDs, source.ID):
		case source.IsPersonal():
			own = append(own, source.Connection)
		default:
			rights.Tools = append(rights.Tools, source.Name+".*")
			sourceIDs = append(sourceIDs, source.ID)
		}
	}
	granted, err := s.Access.Grant(ctx, caller, access.NewGrant{
		ClientID: r.clientID, ClientName: r.Client, Rights: rights, SourceIDs: sourceIDs,
		Challenge: r.challenge, RedirectURI: r.redirect,
	})
	if err != nil {
		return "", err
	}
	for _, c := range own {
		if err := s.Connections.ConsentToAgent(ctx, caller, c, granted.AutomationID, 0, consent); err != nil {
			return "", s.takeBack(ctx, caller, granted.TokenID, err)
		}
	}
	return r.answer(url.Values{"code": {granted.Code}}), nil
}

// Denied is the address that tells the client that the person said no.
func (r *Request) Denied() string {
	return r.refusal(refuse("access_denied", "The person did not allow it."))
}

func (r *Request) refusal(why *Refusal) string {
	return r.answer(url.Values{"error": {why.Code}, "error_description": {why.Description}})
}

// answer leaves any query of the client's address as it is.
func (r *Request) answer(values url.Values) string {
	values.Set("iss", r.issuer)
	if r.state != "" {
		values.Set("state", r.state)
	}
	if strings.Contains(r.redirect, "?") {
		return r.redirect + "&" + values.Encode()
	}
	return r.redirect + "?" + values.Encode()
}
