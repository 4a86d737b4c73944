package access

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/oauth"
	"github.com/errand-run/errand/internal/store"
	"github.com/errand-run/errand/internal/tool"
)

// Application is an automation that has guests.
type Application struct {
	ID   string `json:"id" doc:"The automation's id."`
	Name string `json:"name" doc:"The automation's name."`
	ApplicationChange
}

// ApplicationChange sets where an application's guests are sent.
type ApplicationChange struct {
	GuestPage string `json:"guestPage,omitzero" doc:"Its own page, on which its guests approve and connect. Left out, it has none."`
}

// Applications lists them all for an admin, and an application to itself.
func (s *Service) Applications(ctx context.Context, caller *Caller) ([]Application, error) {
	if err := mustHostGuests(caller); err != nil {
		return nil, err
	}
	rows, err := s.store.Applications(ctx, caller.WorkspaceID)
	list := []Application{}
	for _, row := range rows {
		if caller.IsAdmin() || row.ID == caller.ID {
			list = append(list, Application{row.ID, row.Name, ApplicationChange{row.GuestPage}})
		}
	}
	return list, err
}

// ChangeApplication sets or removes the page of the application with that name or id.
func (s *Service) ChangeApplication(
	ctx context.Context, caller *Caller, ref string, change ApplicationChange,
) (Application, error) {
	known, err := s.Applications(ctx, caller)
	if err != nil {
		return Application{}, err
	}
	i := slices.IndexFunc(known, func(app Application) bool { return app.ID == ref || app.Name == ref })
	if i < 0 {
		return Application{}, tool.Errorf(tool.CodeNotFound,
			"Application not found. It is one from its first token with guests on.")
	}
	if change.GuestPage != "" && !oauth.IsSafePage(change.GuestPage) {
		return Application{}, tool.InvalidField("guestPage", oauth.SafePageRule)
	}
	app := known[i]
	if app.ApplicationChange == change {
		return app, nil
	}
	app.ApplicationChange = change
	return app, s.store.Change(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.SetGuestPage(ctx, app.ID, app.GuestPage); err != nil {
			return err
		}
		return caller.Audit(ctx, tx, "application.update", app.Name, cmp.Or(app.GuestPage, "no page"))
	})
}

// PageFor is where a person is sent to do something that needs them.
type PageFor struct {
	// IsGuest is true for an application's guest, who cannot sign in to the console.
	IsGuest bool
	page    store.GuestPage
}

// PageFor finds out whether the person is an application's guest, and which page that application has.
func (s *Service) PageFor(ctx context.Context, workspaceID, personID string) (PageFor, error) {
	page, err := s.store.GuestPage(ctx, workspaceID, personID)
	return PageFor{page.GuestName != "", page}, err
}

// GuestURL is the application's page with the action, the guest and the details, each named errand_….
// It is empty if there is no such page. It holds nothing that grants a right.
func (p PageFor) GuestURL(action string, details url.Values) string {
	page, ok := oauth.WebURL(p.page.URL)
	if !ok {
		return ""
	}
	added := url.Values{"errand_action": {action}, "errand_user": {p.page.GuestName}}
	for name, values := range details {
		added["errand_"+name] = values
	}
	page.RawQuery = strings.TrimPrefix(page.RawQuery+"&"+added.Encode(), "&")
	return page.String()
}
