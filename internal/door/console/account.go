package console

import (
	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/door"
)

func (c *console) mountAccount() {
	c.private("/account", showAccount, actions{
		"password": func(v *visit) error {
			change := access.PasswordChange{Current: v.form.Get("current"), Password: v.form.Get("password")}
			return v.stay(v.Access.ChangePassword(v.ctx, v.caller, change, door.Address(v.r)), "Your password is changed, and your other sessions are ended.")
		},
		"workspace": func(v *visit) error {
			made, err := v.Access.CreateWorkspace(v.ctx, v.caller, access.NewWorkspace{Name: v.field("name"), Kind: v.field("kind")})
			if err != nil {
				return err
			}
			return v.done("/tools?workspace="+made.ID, "You are now in the new workspace.")
		},
		"leave": func(v *visit) error {
			if err := v.Access.RemovePerson(v.ctx, v.caller, v.caller.ID, nil); err != nil {
				return err
			}
			return v.done("/", "You have left the workspace.")
		},
	})
}

func showAccount(v *visit) error {
	last, err := v.Access.IsLastOwner(v.ctx, v.caller)
	if err != nil {
		return err
	}
	hasPassword, err := v.Access.HasPassword(v.ctx, v.caller)
	if err != nil {
		return err
	}
	return v.render("account", "Account", struct{ IsLastOwner, HasPassword bool }{last, hasPassword})
}
