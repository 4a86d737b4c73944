package api

import (
	"github.com/errand-run/errand/internal/access"
)

func applicationRoutes() []Route {
	return []Route{
		listed("GET /applications", "listApplications", "List the applications that have guests",
			func(q *request) ([]access.Application, error) { return q.Access.Applications(q.ctx, q.caller) }),
		act("PUT /applications/{name}", "setApplication", "Set the page on which an application's guests approve and connect",
			func(q *request, change access.ApplicationChange) (access.Application, error) {
				return q.Access.ChangeApplication(q.ctx, q.caller, q.path("name"), change)
			}),
	}
}
