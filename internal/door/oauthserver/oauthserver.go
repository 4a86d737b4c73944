// Package oauthserver is the door for MCP clients that sign in: the metadata, registration, tokens and revocation.
// The page that asks the person is the console's.
package oauthserver

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/agent"
	"github.com/errand-run/errand/internal/door"
	"github.com/errand-run/errand/internal/tool"
)

const (
	resourcePath = "/.well-known/oauth-protected-resource"
	maxFormBytes = 16 << 10
)

type server struct{ *door.Services }

// Mount adds the endpoints.
func Mount(mux *http.ServeMux, services *door.Services) {
	s := server{services}
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET " + resourcePath:                         s.describeResource,
		"GET " + resourcePath + "/mcp":                s.describeResource,
		"GET " + resourcePath + "/mcp/{$}":            s.describeResource,
		"GET /.well-known/oauth-authorization-server": s.describeServer,
		"POST /oauth/register":                        s.register,
		"POST /oauth/token":                           s.exchange,
		"POST /oauth/revoke":                          s.revoke,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			// No endpoint reads a cookie, so a client that is a web page may use them all.
			w.Header().Set("Access-Control-Allow-Origin", "*")
			if err := handle(w, r); err != nil {
				s.sendError(w, r, err)
			}
		})
		_, path, _ := strings.Cut(pattern, " ")
		mux.HandleFunc("OPTIONS "+path, preflight)
	}
}

func preflight(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, *")
	w.WriteHeader(http.StatusNoContent)
}

// Challenge is the WWW-Authenticate header that leads a client which /mcp turned away to the sign-in.
func Challenge(services *door.Services, r *http.Request) string {
	metadata := server{services}.origin(r) + resourcePath + r.URL.RequestURI()
	challenge := "Bearer resource_metadata=" + strconv.Quote(metadata)
	if r.Header.Get("Authorization") != "" {
		challenge += `, error="invalid_token"`
	}
	return challenge
}

// origin is the server's address as the client wrote it, if that is the server's own.
func (s server) origin(r *http.Request) string {
	origin := s.Access.URL("")
	scheme, _, _ := strings.Cut(origin, ":")
	if asked := (&url.URL{Scheme: scheme, Host: r.Host}); s.Agents.OwnOrigin(asked) {
		return asked.String()
	}
	return origin
}

// describeResource repeats the query that Challenge passed on, since clients compare the resource with their whole URL.
func (s server) describeResource(w http.ResponseWriter, r *http.Request) error {
	rest := cmp.Or(strings.TrimPrefix(r.URL.RequestURI(), resourcePath), "/mcp")
	return send(w, http.StatusOK, struct {
		Resource string   `json:"resource"`
		Name     string   `json:"resource_name"`
		Servers  []string `json:"authorization_servers"`
		Methods  []string `json:"bearer_methods_supported"`
	}{s.origin(r) + rest, "Errand", []string{s.Access.URL("")}, []string{"header"}})
}

type serverMetadata struct {
	Issuer                string   `json:"issuer"`
	Authorization         string   `json:"authorization_endpoint"`
	Token                 string   `json:"token_endpoint"`
	Registration          string   `json:"registration_endpoint"`
	Revocation            string   `json:"revocation_endpoint"`
	ResponseTypes         []string `json:"response_types_supported"`
	ResponseModes         []string `json:"response_modes_supported"`
	GrantTypes            []string `json:"grant_types_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	AuthMethods           []string `json:"token_endpoint_auth_methods_supported"`
	RevocationAuthMethods []string `json:"revocation_endpoint_auth_methods_supported"`
	Documents             bool     `json:"client_id_metadata_document_supported"`
	NamesIssuer           bool     `json:"authorization_response_iss_parameter_supported"`
}

func (s server) describeServer(w http.ResponseWriter, _ *http.Request) error {
	at := s.Access.URL
	return send(w, http.StatusOK, serverMetadata{
		Issuer: at(""), Authorization: at("/oauth/authorize"), Token: at("/oauth/token"),
		Registration: at("/oauth/register"), Revocation: at("/oauth/revoke"),
		ResponseTypes: []string{"code"}, ResponseModes: []string{"query"}, GrantTypes: agent.GrantTypes,
		ChallengeMethods: []string{"S256"}, AuthMethods: agent.AuthMethods, RevocationAuthMethods: agent.AuthMethods,
		Documents: true, NamesIssuer: true,
	})
}

func (s server) register(w http.ResponseWriter, r *http.Request) error {
	document, err := io.ReadAll(http.MaxBytesReader(w, r.Body, agent.MaxMetadataBytes))
	if err != nil {
		return &agent.Refusal{Code: "invalid_client_metadata", Description: "The body must be JSON of at most 16 KiB."}
	}
	made, err := s.Agents.Register(r.Context(), document, door.Address(r))
	if err != nil {
		return err
	}
	return send(w, http.StatusCreated, made)
}

func (s server) exchange(w http.ResponseWriter, r *http.Request) error {
	client, err := readForm(w, r)
	if err != nil {
		return err
	}
	tokens, err := s.Agents.Exchange(r.Context(), client, r.PostForm)
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, tokens)
}

func (s server) revoke(w http.ResponseWriter, r *http.Request) error {
	client, err := readForm(w, r)
	if err == nil {
		err = s.Agents.Revoke(r.Context(), client, r.PostForm)
	}
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, struct{}{})
}

// readForm fills r.PostForm, and says which client sent it.
func readForm(w http.ResponseWriter, r *http.Request) (agent.ClientCredentials, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if r.ParseForm() != nil {
		return agent.ClientCredentials{}, &agent.Refusal{
			Code: "invalid_request", Description: "The body must be a URL-encoded form of at most 16 KiB.",
		}
	}
	id, secret, _ := r.BasicAuth()
	id, _ = url.QueryUnescape(id) // what cannot be read names no client
	return agent.ClientCredentials{
		ID: cmp.Or(id, r.PostForm.Get("client_id")), Secret: cmp.Or(secret, r.PostForm.Get("client_secret")),
	}, nil
}

func send[Body any](w http.ResponseWriter, status int, body Body) error {
	encoded, err := json.Marshal(body, door.Lenient)
	if err == nil {
		door.Send(w, status, encoded)
	}
	return err
}

func (s server) sendError(w http.ResponseWriter, r *http.Request, err error) {
	refusal, refused := errors.AsType[*agent.Refusal](err)
	status := http.StatusBadRequest
	switch {
	case !refused:
		var fault *tool.Error
		fault, status = s.Fault(w, r, err)
		refusal = &agent.Refusal{Code: "temporarily_unavailable", Description: fault.Message}
	case refusal.Code == agent.InvalidClient:
		status = http.StatusUnauthorized
		w.Header().Set("WWW-Authenticate", `Basic realm="Errand"`)
	}
	_ = send(w, status, refusal) // it holds only text
}
