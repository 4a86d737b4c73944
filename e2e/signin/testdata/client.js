// Signs in from a URL alone with an official TypeScript client, and makes the call in each line of its input.
// "sdk" is the first major version, and "client" the second.
import {once} from "node:events";
import {createServer} from "node:http";
import {createInterface} from "node:readline";

const [library, url] = process.argv.slice(2);
const {Client, StreamableHTTPClientTransport} = library === "client" ? await import("@modelcontextprotocol/client") : {
  ...await import("@modelcontextprotocol/sdk/client/index.js"),
  ...await import("@modelcontextprotocol/sdk/client/streamableHttp.js"),
};

const listener = createServer((_request, response) => response.end("Signed in")).listen(0, "127.0.0.1");
await once(listener, "listening");
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;
const returned = once(listener, "request");

const saved = {};
const authProvider = {
  redirectUrl,
  clientMetadata: {client_name: library, redirect_uris: [redirectUrl], token_endpoint_auth_method: "none"},
  clientInformation: () => saved.client,
  saveClientInformation(client) {
    saved.client = client;
  },
  tokens: () => saved.tokens,
  saveTokens(tokens) {
    saved.tokens = tokens;
  },
  codeVerifier: () => saved.verifier,
  saveCodeVerifier(verifier) {
    saved.verifier = verifier;
  },
  redirectToAuthorization: (page) => console.log(String(page)),
};
const transport = () => new StreamableHTTPClientTransport(new URL(url), {authProvider});

const first = transport();
await new Client({name: library, version: "1"}).connect(first).catch((error) => console.log(error.name));
const answer = new URL((await returned)[0].url, redirectUrl).searchParams;
await first.finishAuth(library === "client" ? answer : answer.get("code"));

const client = new Client({name: library, version: "1"});
await client.connect(transport());
for await (const line of createInterface({input: process.stdin})) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line).params)));
}
process.exit(0);
