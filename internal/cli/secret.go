package cli

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/project"
)

func newSecretCommand() *cobra.Command {
	return newGroup("secret", "Manage a project's secrets",
		placeCommand("set NAME", "Set a secret from standard input, or from a prompt", nameWithoutValue, setSecret),
		placeCommand("list", "List the secrets, without their values", cobra.NoArgs, func(c *client, at place, _ []string) error {
			return printList(c, at.path("/secrets"), "NAME, SET, IN ERRAND.YAML, HOSTS", func(s project.Secret) []string {
				hosts := hostsText(s.Hosts)
				if s.DraftHosts != nil {
					hosts += " (draft: " + hostsText(*s.DraftHosts) + ")"
				}
				declared := yesOrNo(s.Declared)
				if s.Live && !s.Declared {
					declared = "live release only"
				}
				return []string{s.Name, whenEver(s.UpdatedAt), declared, hosts}
			})
		}),
		asksFirst(placeCommand("delete NAME", "Delete a secret's value", cobra.ExactArgs(1), func(c *client, at place, args []string) error {
			return c.do(http.MethodDelete, at.path(route("/secrets/%s", args[0])), nil, "Deleted the secret %s of %s.", args[0], at)
		})),
	)
}

func hostsText(hosts []string) string { return cmp.Or(strings.Join(hosts, ","), "any") }

func nameWithoutValue(cmd *cobra.Command, args []string) error {
	if len(args) > 1 || len(args) == 1 && strings.Contains(args[0], "=") {
		return errors.New("the value goes on standard input or in the prompt, since other users and the shell's history can read a command line")
	}
	return cobra.ExactArgs(1)(cmd, args)
}

func setSecret(c *client, at place, args []string) error {
	value, err := c.readSecret("The value of " + args[0])
	if err != nil {
		return err
	} else if value == "" {
		return refused(errors.New(project.RemediesIn(at.Environment, "the value is empty, so nothing was changed; `errand secret delete NAME` removes one")))
	}
	secret, err := call[project.Secret](c, http.MethodPut, at.path(route("/secrets/%s", args[0])), project.SecretValue{Value: value})
	if err != nil {
		return err
	}
	if !secret.data.Declared {
		c.note("The project's errand.yaml does not declare %s. %s", args[0], project.RemediesIn(at.Environment, "Check the spelling with `errand secret list`."))
	}
	return c.show(secret.raw, "Set the secret %s of %s.", args[0], at)
}
