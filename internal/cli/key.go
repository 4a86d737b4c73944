package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/access"
)

func newKeyCommand() *cobra.Command {
	return newGroup("key", "Rotate the server's keys", newGroup("rotate", "Rotate a key while the server runs", newMasterRotationCommand(), newSigningRotationCommand()))
}

func newMasterRotationCommand() *cobra.Command {
	var how access.MasterRotation
	cmd := clientCommand("master", "Seal everything with a new master key", cobra.NoArgs, func(c *client, _ []string) error {
		if how.DropOldKeys && interactive() {
			if err := c.confirm("Drop the old keys, which every earlier backup needs?"); err != nil {
				return err
			}
		}
		rotation, err := call[access.Rotation](c, http.MethodPost, "/keys/master/rotate", how)
		if err != nil {
			return err
		}
		if rotation.data.Resealed == 0 {
			c.note("All were sealed with the first key of %s already. To change keys, start the server with %[1]s=NEW,OLD and run this again.", masterKeyVariable)
		}
		return c.show(rotation.raw, "Sealed %d values anew. All are now sealed with the key %s.", rotation.data.Resealed, rotation.data.KeyID)
	})
	cmd.Long = "Seal everything with a new master key. The key file gains one, and keeps the old for backups.\n" +
		"With " + masterKeyVariable + ", start the server with NEW,OLD, run this, and then drop OLD."
	cmd.Flags().BoolVar(&how.DropOldKeys, "drop-old-keys", false, "also remove every older key from the key file")
	return cmd
}

func newSigningRotationCommand() *cobra.Command {
	var how access.SigningRotation
	cmd := clientCommand("signing", "Sign new tokens with a new key", cobra.NoArgs, func(c *client, _ []string) error {
		if how.RevokeTokens && interactive() {
			if err := c.confirm("End every token and login of " + c.URL + "?"); err != nil {
				return err
			}
		}
		rotation, err := call[access.Rotation](c, http.MethodPost, "/keys/signing/rotate", how)
		if err != nil {
			return err
		} else if !how.RevokeTokens {
			return c.show(rotation.raw, "New tokens are signed with the key %s. The others last until they expire.", rotation.data.KeyID)
		}
		if !c.found() {
			c.note("Every token has ended. This one replaces yours.")
			return c.show(rotation.raw, "%s", rotation.data.Token)
		}
		if path, _ := configPath(loginFile); c.source == path { // the server renews owner-token by itself
			c.Token = rotation.data.Token
			if err := saveLogin(c.target); err != nil {
				return err
			}
		}
		return c.show(rotation.raw, "Every other token has ended.")
	})
	cmd.Flags().BoolVar(&how.RevokeTokens, "revoke-tokens", false, "also end every token and login at once")
	return cmd
}
