package api

import "github.com/errand-run/errand/internal/access"

func groupRoutes() []Route {
	return []Route{
		listed("GET /groups", "listGroups", "List the groups", func(q *request) ([]access.Group, error) {
			return q.Access.Groups(q.ctx, q.caller)
		}),
		plain("GET /groups/{name}", "getGroup", "Read a group", func(q *request) (access.Group, error) {
			return q.Access.Group(q.ctx, q.caller, q.path("name"))
		}),
		act("PUT /groups/{name}", "putGroup", "Make a group, or replace its members",
			func(q *request, asked access.GroupMembers) (access.Group, error) {
				return q.Access.PutGroup(q.ctx, q.caller, q.path("name"), asked)
			}),
		command("DELETE /groups/{name}", "deleteGroup", "Remove a group", func(q *request) error {
			return q.Access.DeleteGroup(q.ctx, q.caller, q.path("name"))
		}),
	}
}
