package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/errand-run/errand/internal/server"
)

// clientSecretVariable has no flag, since other users of the machine can read a command line.
const clientSecretVariable = "ERRAND_OIDC_CLIENT_SECRET"

func signInFlags(cmd *cobra.Command, o *server.SignInOptions) {
	flags := cmd.Flags()
	flags.StringVar(&o.OIDC.Issuer, "oidc-issuer", "", "the `URL` of an OpenID Connect provider at which people sign in")
	flags.StringVar(&o.OIDC.ClientID, "oidc-client-id", "",
		"Errand's client `id` there; its secret is $"+clientSecretVariable)
	flags.StringArrayVar(&o.OIDC.Domains, "oidc-domain", nil,
		"a `domain` whose people may join without an invite; repeatable")
	flags.StringVar(&o.OIDC.GroupsClaim, "oidc-groups-claim", "", "the `claim` that lists a person's groups")
	flags.DurationVar(&o.MaxAge, "oidc-max-age", 24*time.Hour,
		"how long a person keeps their access once the provider stops confirming them")
	flags.BoolVar(&o.NoPasswords, "no-passwords", false, "let people sign in only at the provider")
	flags.DurationVar(&o.AccessTokenLife, "access-token-life", time.Hour,
		"how long the access token of an MCP client lasts")
}
