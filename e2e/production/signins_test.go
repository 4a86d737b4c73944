package production

import (
	"context"
	"strings"

	"github.com/errand-run/errand/e2e/rig"
	"github.com/errand-run/errand/internal/store"
)

// fillSignIns adds a group, an MCP client, and the owner's identity at a provider that this server does not use.
func (w *world) fillSignIns() {
	w.Do("PUT", v1+"/groups/finance", `{"members":["invited@example.test"]}`).Want(200)
	w.Post("/oauth/register", `{"redirect_uris":["http://127.0.0.1:9/callback"]}`).Want(201)
	identity := store.Identity{
		PersonID: w.Get(v1 + "/me").Want(200).Text("data.id"), Issuer: "http://127.0.0.1:9", Subject: "owner",
		ConfirmedAt: store.Now(), RefreshToken: []byte("refresh-canary"),
	}
	options := store.Options{Dir: w.DataDir, Visitor: true}
	for _, entry := range w.Options.Env {
		switch name, value, _ := strings.Cut(entry, "="); name {
		case "ERRAND_DATABASE":
			options.URL = value
		case "ERRAND_MASTER_KEY":
			options.MasterKey = value
		}
	}
	db, err := store.Open(w.t.Context(), options)
	rig.Must(w.t, err)
	defer db.Close()
	put := func(ctx context.Context, tx *store.Tx) error { return tx.PutIdentity(ctx, identity) }
	rig.Must(w.t, db.Write(w.t.Context(), put))
}
