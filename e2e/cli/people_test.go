package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// desk is a person's own machine, with no variable set.
type desk struct {
	t    *testing.T
	home string
}

func (d desk) errand(stdin string, args ...string) *rig.Output {
	d.t.Helper()
	return rig.Command{Args: args, Home: d.home, Stdin: stdin}.Run(d.t)
}

func TestPeople(t *testing.T) {
	t.Parallel()
	const email, password = "ada@example.com", "a long canary phrase"
	s, _ := startShop(t)
	ada := desk{t, t.TempDir()}
	link := func(args ...string) string { return strings.TrimSpace(s.CLI(args...).Want(0).Stdout) }

	withdrawn := link("invite", "create", email)
	s.CLI("invite", "list").Want(0, email, "member")
	s.CLI("invite", "revoke", "Ada@Example.com").Want(0)
	ada.errand(password, "login", withdrawn).Want(2, "new one")

	invite := link("invite", "create", email)
	if screen, code := atTerminal(t, rig.Command{Args: []string{"login", invite}, Home: ada.home}, "password:", password+"\r", "again:", "another\r"); code != 2 || strings.Contains(screen, "canary") {
		t.Fatalf("exit code %d: %s", code, screen)
	}
	ada.errand(password+"\n", "login", invite).Want(0, email)
	saved := filepath.Join(ada.home, "errand", "login.json")
	if info, err := os.Stat(saved); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("login.json: %v, %v", info, err)
	}
	ada.errand("", "whoami").Want(0, s.URL, "member")
	ada.errand("", "run", "shop.echo").Want(0)
	ada.errand("", "people", "list").Want(2, "admin")
	s.CLI("people", "role", email, "admin").Want(0)
	ada.errand("", "people", "list").Want(0, "owner@localhost", "admin")

	token := rig.JSON(read(t, saved)).Text("token")
	ada.errand("", "logout").Want(0, "Signed out")
	ada.errand("", "logout").Want(0, "not signed in")
	s.As(token).CLI("tools").Want(2)
	ada.errand(password, "login", s.URL).Want(2, "--email")
	ada.errand("wrong", "login", s.URL, "--email", email).Want(2, "Wrong email or password")
	if screen, code := atTerminal(t, rig.Command{Args: []string{"login", s.URL + "/"}, Home: ada.home}, "Email", email+"\r", "Password:", password+"\r"); code != 0 || strings.Contains(screen, "canary") {
		t.Fatalf("exit code %d: %s", code, screen)
	}

	// An invite to a second workspace needs only the login.
	s.CLI("workspace", "create", "second").Want(0)
	ada.errand("", "login", link("invite", "create", email, "--workspace", "second")).Want(0, "workspace second")
	ada.errand("", "workspace", "list").Want(0, "default", "second")
	ada.errand("", "tools", "--workspace", "default").Want(0, "shop.echo")
	ada.errand("", "tools", "--workspace", "third").Want(2)
	ada.errand(password, "login", "--email", email, "--workspace", "second").Want(0)
	ada.errand("", "whoami").Want(0, "second")
	s.CLI("people", "remove", email, "--workspace", "second").Want(0)

	ada.errand("a new canary phrase", "login", link("people", "reset-link", email)).Want(0, email)
	ada.errand(password, "login", "--email", email).Want(2)
	ada.errand("", "tools").Want(0, "shop.echo")

	laptop := desk{t, t.TempDir()}
	ada.errand("", "password").Want(2, "present password")
	ada.errand("a third canary phrase", "password").Want(2, "present password")
	ada.errand("a new canary phrase\r\na third canary phrase\r\n", "password").Want(0, "changed")
	laptop.errand("a third canary phrase", "login", s.URL, "--email", email).Want(0)
	if screen, code := atTerminal(t, rig.Command{Args: []string{"password"}, Home: ada.home},
		"if you have one", "a third canary phrase\r", "Choose", password+"\r", "again", password+"\r"); code != 0 || strings.Contains(screen, "canary") {
		t.Fatalf("exit code %d: %s", code, screen)
	}
	laptop.errand("", "whoami").Want(2)
	ada.errand("", "whoami").Want(0)
	laptop.errand(password, "login", "--email", email).Want(0)

	s.CLI("people", "remove", email).Want(0)
	ada.errand("", "tools").Want(2, "login.json")
	s.CLI("people", "remove", "owner@localhost").Want(2, "last owner")
	s.CLI("audit").Want(0, "person.join", "person.role", "person.remove")
	s.NoLeak("canary")
}

func TestTokensGuestsAndKeys(t *testing.T) {
	t.Parallel()
	s, _ := startShop(t)
	s.CLI("token", "create", "app").Want(2, "tool")
	s.CLI("token", "create", "misspelt", "--tool", "shop.ecko").Want(0, "no published tool shop.ecko")
	s.CLI("run", "shpo.echo").Want(2, "`errand tools`")
	made := s.CLI("token", "create", "app", "--tool", "shop.echo,shop.look", "--guests", "--expires", "2d", "--json").Want(0).Lacks("spelling")
	app := s.As(made.Text("token"))
	if life := made.Get("expiresAt").Time().Sub(made.Get("createdAt").Time()).Hours(); life < 47.9 || life > 48.1 {
		t.Errorf("the token lasts %.1f hours", life)
	}
	app.CLI("tools").Want(0, "shop.echo", "shop.look").Lacks("shop.post")
	app.CLI("token", "create", "wider", "--tool", "*").Want(2)
	s.CLI("token", "list").Want(0, made.Text("id"), "tools=shop.echo,shop.look guests").Lacks(app.Token)

	const user = "customer/7 ü?"
	guest := s.As(strings.TrimSpace(app.CLI("guest", "token", user).Want(0).Stdout))
	guest.CLI("whoami").Want(0, user, "guest")
	app.CLI("guest", "list").Want(0, user)
	s.CLI("guest", "token", user).Want(0)
	if hosts := s.CLI("guest", "list", "--json").Want(0); !slices.Equal(slices.Sorted(slices.Values(hosts.Strings("#.application"))), []string{"app", "owner@localhost"}) {
		t.Errorf("an admin cannot tell the namesakes apart: %s", hosts.Stdout)
	}
	app.CLI("guest", "remove", user).Want(0)
	guest.CLI("whoami").Want(2)

	oldKey := read(t, s.DataDir, "master-key")
	s.CLI("key", "rotate", "master").Want(0, "Sealed")
	if read(t, s.DataDir, "master-key") == oldKey {
		t.Error("the master key is the same")
	}
	s.CLI("key", "rotate", "signing").Want(0)
	s.Restart()
	app.CLI("run", "shop.echo").Want(0)

	other := s.As(strings.TrimSpace(s.CLI("token", "create", "other", "--tool", "*").Want(0).Stdout))
	s.CLI("token", "revoke", made.Text("id")).Want(0)
	app.CLI("run", "shop.echo").Want(2, "ERRAND_TOKEN")
	replaced := s.As(strings.TrimSpace(s.CLI("key", "rotate", "signing", "--revoke-tokens").Want(0).Stdout))
	other.CLI("tools").Want(2)
	s.CLI("tools").Want(2)
	replaced.CLI("tools").Want(0)
	rig.Command{Args: []string{"tools"}, Dir: s.Dir}.Run(t).Want(0)
}
