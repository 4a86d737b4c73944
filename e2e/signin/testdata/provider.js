// An OpenID Connect provider whose accounts are a JSON file, which is read again each time.
import {readFileSync} from "node:fs";
import Provider from "oidc-provider";

const [port, redirect, accountsFile] = process.argv.slice(2);
new Provider(`http://127.0.0.1:${port}`, {
  clients: [{client_id: "errand", client_secret: "secret-canary", redirect_uris: [redirect], grant_types: ["authorization_code", "refresh_token"]}],
  claims: {email: ["email", "email_verified"], profile: ["name"], groups: ["groups"]},
  pkce: {required: () => true},
  rotateRefreshToken: true,
  findAccount(_context, id) {
    const claims = JSON.parse(readFileSync(accountsFile, "utf8"))[id];
    return claims && {accountId: id, claims: () => ({sub: id, ...claims})};
  },
}).listen(Number(port), "127.0.0.1");
