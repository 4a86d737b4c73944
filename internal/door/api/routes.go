package api

import (
	"net/http"
	"slices"
)

// Routes lists every operation under Prefix.
func Routes() []Route {
	settings := slices.Concat(connectionRoutes(), projectRoutes(), peopleRoutes(), applicationRoutes(),
		groupRoutes(), ruleRoutes(), adminRoutes())
	for i, route := range settings {
		// A call has a limit of its own, and signing out must always work.
		settings[i].changes = route.Method != http.MethodGet && route.ID != "runConnectionTool" && route.ID != "logout"
	}
	return slices.Concat(executionRoutes(), fileRoutes(), settings)
}
