// Package grant keeps the OAuth grants that connections hold: it stores their tokens, refreshes them on one node
// at a time, and revokes them once no connection holds them.
package grant

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/singleflight"

	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/store"
)

// Keeper is safe for concurrent use.
type Keeper struct {
	Store   *store.Store
	Network *egress.Network
	Log     *slog.Logger
	// WorkspaceApp finds the OAuth app that a workspace has for a connector now, if any.
	WorkspaceApp func(ctx context.Context, workspaceID, connector string) (*oauth.App, error)
	// Closing ends when the server stops, and with it all waiting and retrying.
	Closing context.Context

	// renewals lets one thing at a time happen to a grant. Each holds renewing, which WhileIdle waits for.
	renewals singleflight.Group
	renewing sync.RWMutex
}

// WhileIdle runs do once every refresh token that was spent has had its successor stored. No renewal begins meanwhile.
func (k *Keeper) WhileIdle(do func()) {
	k.renewing.Lock()
	defer k.renewing.Unlock()
	do()
}

// Reach says how a connection's authorization server may be dialled.
type Reach struct {
	Trusted  bool             `json:"trusted,omitzero"`
	Bindings []egress.Binding `json:"bindings,omitempty"`
}

// Gate is the way to that server.
func (r Reach) Gate(network *egress.Network) *egress.Gate {
	return network.Gate(r.Trusted).Bound(r.Bindings...)
}

// Held is a stored grant, with all that it takes to revoke it once the connection is gone.
type Held struct {
	oauth.Grant
	WorkspaceID string     `json:"workspaceId"`
	Connector   string     `json:"connector"`
	Name        string     `json:"name"`
	Reach       Reach      `json:"reach"`
	GiveUpAt    store.Time `json:"giveUpAt,omitzero"`
	// OwnApp is false if it was made with the workspace's app.
	OwnApp bool `json:"ownApp,omitzero"`

	row store.Grant
}

// Put stores a new grant of a connection.
func (h Held) Put(ctx context.Context, tx *store.Tx, id, connectionID string) (err error) {
	row := store.Grant{ID: id, ConnectionID: &connectionID, Version: 1}
	if h.Installation != "" {
		row.Installation = store.Digest(h.Installation)
	}
	if row.Content, err = json.Marshal(h); err != nil {
		return err
	}
	return tx.PutGrant(ctx, row)
}

func (k *Keeper) read(ctx context.Context, id string) (held Held, err error) {
	row, err := k.Store.Grant(ctx, id)
	if err == nil {
		err = json.Unmarshal(row.Content, &held)
	}
	held.row = row
	return held, err
}

func (k *Keeper) update(ctx context.Context, held Held) (err error) {
	if held.row.Content, err = json.Marshal(held); err != nil {
		return err
	}
	return k.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.UpdateGrant(ctx, held.row) })
}

// takeSecretOf lets an app's new secret serve the grants that were made with its old one.
// The workspace's secret never goes to the endpoints of a connection's own app, whatever id that claims.
func (h *Held) takeSecretOf(workspaces, own *oauth.App) {
	app := workspaces
	if h.OwnApp {
		app = own
	}
	if client := &h.Client; app != nil && app.ClientID == client.ClientID && cmp.Or(app.TokenURL, client.TokenURL) == client.TokenURL {
		client.ClientSecret, client.PrivateKey = app.ClientSecret, app.PrivateKey
	}
}
