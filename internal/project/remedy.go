package project

import (
	"regexp"

	"github.com/errand-run/errand/internal/secret"
	"github.com/errand-run/errand/internal/tool"
)

var quotedCommand = regexp.MustCompile("`(errand [^`]+)`")

// RemediesIn makes the commands that a message names act on the environment. As written they would change main.
func RemediesIn(alias, message string) string {
	if alias == Main {
		return message
	}
	return quotedCommand.ReplaceAllString(message, "`$1 --env "+alias+"`")
}

// MissingSecret is the refusal for a secret that has no value in the environment.
func MissingSecret(project, alias, name string) *tool.Error {
	return secret.MissingIn(project, alias, name)
}
