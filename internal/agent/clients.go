package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

const (
	// MaxMetadataBytes bounds a registration, and a client's metadata document.
	MaxMetadataBytes = 16 << 10
	maxRedirects     = 20

	// Anyone may register, so only the newest of the clients that nobody has signed in from are kept, and not for long.
	maxUnusedClients = 2000
	unusedClientLife = 7 * 24 * time.Hour
	usedClientLife   = 365 * 24 * time.Hour
)

// noAuthMethod is that of a client without a secret.
const noAuthMethod = "none"

// AuthMethods are the ways in which a client may prove who it is.
var AuthMethods = []string{noAuthMethod, "client_secret_post", "client_secret_basic"}

// GrantTypes are those that the token endpoint takes.
var GrantTypes = []string{"authorization_code", "refresh_token"}

// Metadata is what a client says of itself, as far as it matters here.
type Metadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
	// OtherMethods are those that it can fall back on.
	OtherMethods []string `json:"token_endpoint_auth_methods_supported,omitempty"`
}

// agreeOnMethod sets the client's way to prove who it is to one of those offered.
// A client that insists on another must not be let in without its proof.
func (m *Metadata) agreeOnMethod(offered []string) *Refusal {
	for _, method := range slices.Concat([]string{cmp.Or(m.AuthMethod, noAuthMethod)}, m.OtherMethods) {
		if slices.Contains(offered, method) {
			m.AuthMethod, m.OtherMethods = method, nil
			return nil
		}
	}
	return refuse("invalid_client_metadata", "This server cannot check the token_endpoint_auth_method %s. Use %s.",
		tool.Cut(m.AuthMethod, 64), strings.Join(offered, " or "))
}

// Registration is the answer to a client that registered.
type Registration struct {
	Metadata
	IssuedAt      int64    `json:"client_id_issued_at"`
	Secret        string   `json:"client_secret,omitzero"`
	SecretExpires *int64   `json:"client_secret_expires_at,omitzero"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
}

func readMetadata(document []byte, authMethods ...string) (client Metadata, refusal *Refusal) {
	if json.Unmarshal(document, &client) != nil {
		return client, refuse("invalid_client_metadata", "The metadata must be a JSON object with a list of redirect_uris.")
	}
	if len(client.RedirectURIs) == 0 || len(client.RedirectURIs) > maxRedirects {
		return client, refuse("invalid_redirect_uri", "redirect_uris must list 1 to %d addresses.", maxRedirects)
	}
	for i, address := range client.RedirectURIs {
		if err := checkRedirect(address); err != nil {
			return client, refuse("invalid_redirect_uri", "Address %d of redirect_uris %s.", i+1, err)
		}
	}
	client.Name = plainName(client.Name)
	return client, client.agreeOnMethod(authMethods)
}

// plainName is a client's name as one short line that cannot be taken for a person's address.
func plainName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' || r == '@' })
	name = strings.TrimSpace(tool.Cut(strings.Join(words, " "), 64))
	if name == "" || strings.EqualFold(name, "errand") {
		return "MCP client"
	}
	return name
}

// Register stores a client. address is where its request came from.
func (s *Service) Register(ctx context.Context, document []byte, address string) (Registration, error) {
	client, refusal := readMetadata(document, AuthMethods...)
	if refusal != nil {
		return Registration{}, refusal
	}
	if err := s.Access.AdmitStranger(address); err != nil {
		return Registration{}, err
	}
	client.ID = store.NewID("cli")
	made := Registration{
		Metadata: client, IssuedAt: time.Now().Unix(), GrantTypes: GrantTypes, ResponseTypes: []string{"code"},
	}
	row := store.Client{
		ID: client.ID, Name: client.Name, RedirectURIs: strings.Join(client.RedirectURIs, "\n"),
		ExpiresAt: store.Now().Add(unusedClientLife),
	}
	if client.AuthMethod != noAuthMethod {
		made.Secret, made.SecretExpires = rand.Text(), new(int64)
		row.SecretHash = store.Digest(made.Secret)
	}
	return made, s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.TrimClients(ctx, maxUnusedClients-1); err != nil {
			return err
		}
		return tx.PutClient(ctx, row)
	})
}

// hasDocument reports whether a client's id is the address of its metadata.
func hasDocument(clientID string) bool { return strings.HasPrefix(clientID, "https://") }

// client finds the client that a person is asked to allow.
func (s *Service) client(ctx context.Context, caller *access.Caller, id string) (Metadata, error) {
	if hasDocument(id) {
		return s.fetchDocument(ctx, caller, id)
	}
	row, err := s.Store.Client(ctx, id)
	if err != nil {
		return Metadata{}, access.OrNotFound(err,
			"The app that sent you here is not registered, or no longer is. Remove this server in the app, and add it again.")
	}
	return Metadata{ID: row.ID, Name: row.Name, RedirectURIs: strings.Split(row.RedirectURIs, "\n")}, nil
}

func (s *Service) fetchDocument(ctx context.Context, caller *access.Caller, id string) (Metadata, error) {
	failed := func(why string) (Metadata, error) {
		return Metadata{}, tool.Errorf(tool.CodeValidation,
			"The app that sent you here describes itself at %s, which cannot be used. %s", tool.Cut(id, 200), why)
	}
	address, err := url.Parse(id)
	if err != nil || checkRedirect(id) != nil || len(address.Path) < 2 || strings.Contains(address.Path+"/", "/../") {
		return failed("It must be an https URL with a path, and without a user name or fragment.")
	}
	if err := s.Access.Admit(caller); err != nil {
		return Metadata{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// As with any address, the operator's private ones serve only an admin.
	gate := s.Network.Gate(caller.IsAdmin() && s.Access.Trusts(caller.WorkspaceID))
	reply, err := gate.Send(ctx, egress.Request{
		Method: http.MethodGet, URL: address, Header: http.Header{"Accept": {"application/json"}},
		Redirects: egress.RedirectsManual, MaxReplyBytes: MaxMetadataBytes,
	}, nil)
	if err != nil {
		return failed("Reading it failed: " + err.Error())
	}
	if reply.StatusCode != http.StatusOK {
		return failed("It answers with the status " + strconv.Itoa(reply.StatusCode) + ".")
	}
	client, refusal := readMetadata(reply.Bytes, noAuthMethod)
	switch {
	case refusal != nil:
		return failed(refusal.Description)
	case client.ID != id:
		return failed("Its client_id is not its own address.")
	}
	return client, nil
}
