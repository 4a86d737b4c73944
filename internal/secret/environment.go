package secret

import "github.com/errand-run/errand/internal/tool"

// Holds reports whether any of the secrets has that value.
func (v Values) Holds(value string) bool {
	for _, held := range v {
		if held == value {
			return true
		}
	}
	return false
}

// MissingIn is Missing with a remedy that names the environment, since by default it would change main.
func MissingIn(project, environment, name string) *tool.Error {
	if environment != "main" {
		project += " --env " + environment
	}
	return Missing(project, name)
}
