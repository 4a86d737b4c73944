package cli

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/tool"
)

func newLoginCommand() *cobra.Command {
	var email string
	cmd := &cobra.Command{Use: "login [URL|LINK]", Short: "Sign in to a server, or use an invite or reset link", Args: cobra.MaximumNArgs(1)}
	cmd.Long = "Sign in: through the browser if the server has single sign-on and no --email is given, and otherwise\n" +
		"with a password from standard input or a prompt. Later commands go to that server."
	clientFlags(cmd)
	cmd.Flags().StringVar(&email, "email", "", "your email `address`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var address, page, code string
		if len(args) > 0 {
			parts := regexp.MustCompile(`(?s)^(.*?)(?:/(invite|reset)/(\w+))?$`).FindStringSubmatch(args[0])
			address, page, code = parts[1], parts[2], parts[3]
		}
		server, err := targetAt(address, ".")
		if err != nil {
			return refused(err)
		}
		c := newClient(cmd, server)
		session, err := startSession(c, email, page, code)
		if err != nil {
			return err
		}
		workspace, _ := cmd.Flags().GetString("workspace") // one of clientFlags
		return adoptSession(cmd, target{URL: server.URL, Token: session.data.Token, Workspace: workspace})
	}
	return cmd
}

func startSession(c *client, email, page, code string) (session answer[access.Session], err error) {
	c.header.Del(workspaceHeader)
	if page != "" {
		return redeem(c, page, code)
	}
	c.Token = ""
	methods, err := get[access.Methods](c, "/login")
	if err != nil {
		return session, err
	}
	if !methods.data.Passwords || methods.data.SingleSignOn && email == "" {
		return signInByBrowser(c)
	}
	login := access.Login{Email: email}
	if email == "" && !interactive() {
		return session, refused(errors.New("give --email, and the password on standard input"))
	} else if email == "" {
		login.Email, err = c.ask("Email at " + c.URL + ":")
	}
	if err == nil {
		login.Password, err = c.readSecret("Password")
	}
	if err != nil {
		return session, err
	}
	return call[access.Session](c, http.MethodPost, "/login", login)
}

// redeem uses an invite or a reset link, and asks for a password only if that needs one.
func redeem(c *client, page, code string) (answer[access.Session], error) {
	path := "/password-resets"
	if page == "invite" {
		path = "/invites/accept"
	}
	session, err := call[access.Session](c, http.MethodPost, path, access.Redemption{Code: code})
	if !tool.HasCode(err, tool.CodeValidation) {
		return session, err
	}
	c.Token = ""
	password, err := readNewPassword(c)
	if err != nil {
		return session, err
	}
	return call[access.Session](c, http.MethodPost, path, access.Redemption{Code: code, Password: password})
}

func readNewPassword(c *client) (string, error) {
	password, err := c.readSecret("Choose a password")
	if err != nil || !interactive() {
		return password, err
	}
	again, err := c.readSecret("Type it again")
	if err == nil && again != password {
		err = refused(errors.New("the two passwords differ, so nothing was changed"))
	}
	return password, err
}

func adoptSession(cmd *cobra.Command, login target) error {
	c := newClient(cmd, login)
	me, err := get[access.Identity](c, "/me")
	if err != nil {
		return err
	}
	login.Workspace = me.data.Workspace.ID // commands must not go to another if this one is lost
	if err := saveLogin(login); err != nil {
		return err
	}
	if os.Getenv(tokenVariable) != "" {
		c.note("While %s is set, commands use that and not this login.", tokenVariable)
	}
	return c.show(me.raw, "Signed in to %s as %s, in the workspace %s.", c.URL, me.data.Name, me.data.Workspace.Name)
}

func newLogoutCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logout", Short: "End the saved login, here and on its server", Args: cobra.NoArgs}
	jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		logins, err := savedLogin()
		if err != nil {
			return refused(err)
		} else if len(logins) == 0 {
			return terminalOf(cmd).show(jsontext.Value("{}"), "You are not signed in.")
		}
		c := newClient(cmd, logins[0])
		c.header.Del(workspaceHeader)
		_, unended := c.send(http.MethodPost, "/logout", nil)
		if err := os.Remove(c.source); err != nil {
			return err
		}
		if unended != nil && !tool.HasCode(unended, tool.CodeUnauthorized) {
			return fmt.Errorf("the login is forgotten here, but lasts on the server until it expires: %s", unended)
		}
		return c.show(jsontext.Value("{}"), "Signed out of %s.", c.URL)
	}
	return cmd
}

func newWhoamiCommand() *cobra.Command {
	return clientCommand("whoami", "Show which server commands go to, and as whom", cobra.NoArgs, func(c *client, _ []string) error {
		me, err := get[access.Identity](c, "/me")
		if err != nil {
			return err
		} else if c.asJSON {
			return c.printJSON(me.raw)
		}
		rights := ""
		if me.data.Rights != nil {
			rights = rightsText(*me.data.Rights)
		}
		return c.fields("Server", c.URL, "Token from", c.source, "Name", me.data.Name,
			"Workspace", me.data.Workspace.Name, "Role", string(me.data.Workspace.Role),
			"Acts for", me.data.User, "Groups", strings.Join(me.data.Groups, ", "), "Rights", rights)
	})
}
