package console

import (
	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/paging"
)

type applicationsPage struct {
	paging.List[access.Member]
	Applications []access.Application
}

func showGuests(v *visit) (err error) {
	var page applicationsPage
	if page.List, err = v.Access.Guests(v.ctx, v.caller, v.page()); err != nil {
		return err
	}
	if page.Applications, err = v.Access.Applications(v.ctx, v.caller); err != nil {
		return err
	}
	return v.render("guests", "Guests", page)
}

func setGuestPage(v *visit) error {
	change := access.ApplicationChange{GuestPage: v.field("page")}
	_, err := v.Access.ChangeApplication(v.ctx, v.caller, v.field("application"), change)
	return v.stay(err, "The application's page is saved. Calls that wait already keep their links.")
}
