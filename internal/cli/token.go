package cli

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/tool"
	"github.com/errand-run/errand/internal/toolset"
)

func newTokenCommand() *cobra.Command {
	return newGroup("token", "Manage the tokens of agents, applications and CI",
		newTokenCreateCommand(),
		clientCommand("list", "List the tokens", cobra.NoArgs, func(c *client, _ []string) error {
			return printTokens(c, "/tokens")
		}),
		clientCommand("revoke ID", "End a token from its next call on", cobra.ExactArgs(1),
			func(c *client, args []string) error {
				return c.do(http.MethodDelete, route("/tokens/%s", args[0]), nil, "Revoked %s.", args[0])
			}),
	)
}

func printTokens(c *client, path string) error {
	return printList(c, path, "ID, AUTOMATION, OWNER, MADE BY, MADE, EXPIRES, LAST USED, RIGHTS",
		func(t access.Token) []string {
			return []string{
				t.ID, t.Automation, cmp.Or(t.Owner, "workspace"), t.CreatedBy, when(t.CreatedAt), when(t.ExpiresAt),
				whenEver(t.LastUsedAt), rightsText(t.Rights),
			}
		})
}

func newTokenCreateCommand() *cobra.Command {
	var asked access.NewToken
	var life span
	cmd := clientCommand("create AUTOMATION", "Make a token, and print it this once", cobra.ExactArgs(1),
		func(c *client, args []string) error {
			asked.Automation, asked.ExpiresIn = args[0], life.seconds()
			token, err := call[access.Token](c, http.MethodPost, "/tokens", asked)
			if err != nil {
				return err
			}
			noteUnknownTools(c, asked.Tools)
			c.note("The token %s of %s lasts until %s. It is not shown again.", token.data.ID, token.data.Automation,
				when(token.data.ExpiresAt))
			return c.show(token.raw, "%s", token.data.Token)
		})
	flags := cmd.Flags()
	flags.StringSliceVar(&asked.Tools, "tool", nil, "a `tool` that it may run, in which * stands for any text; repeatable")
	flags.StringSliceVar(&asked.Secrets, "secret", nil, "a `secret` that it may name in inputs; repeatable")
	flags.StringSliceVar(&asked.Environments, "env", nil, "keep it to this `environment`; repeatable")
	flags.BoolVar(&asked.ReadsOnly, "reads-only", false, "it may run only those of its tools that read")
	flags.BoolVar(&asked.Draft, "draft", false, "it may run drafts")
	flags.StringSliceVar(&asked.Deploy, "deploy", nil, "a `project` that it may apply and publish; repeatable")
	flags.BoolVar(&asked.Guests, "guests", false, "it may have guests, and act for them")
	flags.BoolVar(&asked.Audit, "audit", false, "it may read the audit trail and the events")
	flags.BoolVar(&asked.Personal, "personal", false,
		"make it your own agent, not the workspace's, as a member's always is")
	flags.Var(&life, "expires", "how long it lasts, such as 12h or 90d (default 365d)")
	cmd.MarkFlagsOneRequired("tool", "deploy", "guests", "audit")
	return cmd
}

// noteUnknownTools points out a likely misspelling. It is no error: the tool may come later, or be another person's.
func noteUnknownTools(c *client, patterns []string) {
	for _, name := range patterns {
		if name != "*" && matchesNoTool(c, name) {
			c.note("You have no published tool %s. Check its spelling with `errand tools`.", name)
		}
	}
}

// matchesNoTool is false if the server cannot say.
func matchesNoTool(c *client, pattern string) bool {
	if !strings.Contains(pattern, "*") {
		_, err := c.send(http.MethodGet, route("/tools/%s", pattern), nil)
		return tool.HasCode(err, tool.CodeNotFound)
	}
	errMatched := errors.New("matched")
	return each(c, "/tools", 0, func(listed answer[toolset.Summary]) error {
		if tool.MatchName(listed.data.Name, pattern) || tool.MatchName(listed.data.ID, pattern) {
			return errMatched
		}
		return nil
	}) == nil
}

func rightsText(rights access.Rights) string {
	var parts []string
	add := func(has bool, text string) {
		if has {
			parts = append(parts, text)
		}
	}
	add(len(rights.Tools) > 0, "tools="+strings.Join(rights.Tools, ","))
	add(len(rights.Secrets) > 0, "secrets="+strings.Join(rights.Secrets, ","))
	add(len(rights.Deploy) > 0, "deploy="+strings.Join(rights.Deploy, ","))
	add(len(rights.Environments) > 0, "environments="+strings.Join(rights.Environments, ","))
	add(rights.ReadsOnly, "reads-only")
	add(rights.Draft, "draft")
	add(rights.Guests, "guests")
	add(rights.Audit, "audit")
	return strings.Join(parts, " ")
}
