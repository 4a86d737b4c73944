package api

import (
	"cmp"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/doctor"
	"github.com/errand-run/errand/internal/execute"
	"github.com/errand-run/errand/internal/notice"
	"github.com/errand-run/errand/internal/paging"
)

func adminRoutes() []Route {
	return []Route{
		listed("GET /tokens", "listTokens", "List the automations' tokens", func(q *request) ([]access.Token, error) { return q.Access.Tokens(q.ctx, q.caller) }),
		act("POST /tokens", "createToken", "Make a token for an automation, which is made if new", func(q *request, asked access.NewToken) (access.Token, error) {
			return q.Agents.CreateToken(q.ctx, q.caller, asked)
		}).creating(),
		command("DELETE /tokens/{id}", "revokeToken", "Revoke a token", func(q *request) error { return q.Access.RevokeToken(q.ctx, q.caller, q.path("id")) }),

		listed("GET /notifiers", "listNotifiers", "List the places that are told of approvals", func(q *request) ([]notice.Notifier, error) {
			return q.Notices.List(q.ctx, q.caller)
		}),
		act("POST /notifiers", "createNotifier", "Have a webhook or a Slack channel told of approvals", func(q *request, asked notice.Creation) (notice.Notifier, error) {
			return q.Notices.Create(q.ctx, q.caller, asked)
		}).creating(),
		command("DELETE /notifiers/{id}", "deleteNotifier", "Remove a notifier", func(q *request) error { return q.Notices.Delete(q.ctx, q.caller, q.path("id")) }),

		paged("GET /audit", "listAudit", "List who changed what, newest first", func(q *request, page paging.Page) (paging.List[access.AuditEntry], error) {
			since, err := q.moment("since")
			if err != nil {
				return paging.List[access.AuditEntry]{}, err
			}
			return q.Access.AuditTrail(q.ctx, q.caller, since, page)
		}).with("since"),
		paged("GET /events", "listEvents", "List ended calls, changes and sign-ins, oldest first", listEvents).with("after"),
		plain("POST /checks", "runChecks", "Check this node's store, master key and sandbox", func(q *request) ([]doctor.Finding, error) {
			return q.Doctor.ExamineFor(q.ctx, q.caller)
		}),
		act("POST /keys/master/rotate", "rotateMasterKey", "Seal everything with the newest master key",
			func(q *request, how access.MasterRotation) (access.Rotation, error) {
				return q.Access.RotateMasterKey(q.ctx, q.caller, how)
			}),
		act("POST /keys/signing/rotate", "rotateSigningKey", "Sign new tokens with a new key", func(q *request, how access.SigningRotation) (access.Rotation, error) {
			return q.Access.RotateSigningKey(q.ctx, q.caller, how)
		}),
	}
}

// listEvents also takes cursor, which comes first, so that whatever pages through other lists pages through this one.
func listEvents(q *request, page paging.Page) (paging.List[execute.Event], error) {
	if err := q.refuseUnclearFilters(); err != nil {
		return paging.List[execute.Event]{}, err
	}
	page.Cursor = cmp.Or(page.Cursor, q.query("after"))
	return q.Executions.Events(q.ctx, q.caller, page)
}
