"""An MCP server that signs people in with the official Python SDK's authorization server. It allows everyone."""

import secrets
import sys
import time

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.fastmcp import FastMCP
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken
from mcp.types import ToolAnnotations

clients: dict[str, Client] = {}
codes: dict[str, AuthorizationCode] = {}
access_tokens: dict[str, AccessToken] = {}
refresh_tokens: dict[str, RefreshToken] = {}


def issue(client: Client) -> OAuthToken:
    access, refresh = "canary-" + secrets.token_hex(), "canary-" + secrets.token_hex()
    access_tokens[access] = AccessToken(token=access, client_id=client.client_id, scopes=["notes"])
    refresh_tokens[refresh] = RefreshToken(token=refresh, client_id=client.client_id, scopes=["notes"])
    return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)


class Provider:
    async def get_client(self, client_id: str) -> Client | None:
        return clients.get(client_id)

    async def register_client(self, client: Client) -> None:
        clients[client.client_id] = client

    async def authorize(self, client: Client, params: AuthorizationParams) -> str:
        code = secrets.token_hex()
        codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 300, **params.model_dump()
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client: Client, code: str) -> AuthorizationCode | None:
        return codes.pop(code, None)

    async def exchange_authorization_code(self, client: Client, code: AuthorizationCode) -> OAuthToken:
        return issue(client)

    async def load_refresh_token(self, client: Client, token: str) -> RefreshToken | None:
        return refresh_tokens.get(token)

    async def exchange_refresh_token(self, client: Client, token: RefreshToken, scopes: list[str]) -> OAuthToken:
        del refresh_tokens[token.token]
        print("refreshed", flush=True)
        return issue(client)

    async def load_access_token(self, token: str) -> AccessToken | None:
        return access_tokens.get(token)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        print("revoked", flush=True)


port = int(sys.argv[1])
origin = f"http://127.0.0.1:{port}"
server = FastMCP(
    "notes",
    host="127.0.0.1",
    port=port,
    auth_server_provider=Provider(),
    auth=AuthSettings(
        issuer_url=origin,
        resource_server_url=origin + "/mcp",
        required_scopes=["notes"],
        client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["notes"]),
        revocation_options=RevocationOptions(enabled=True),
    ),
)


@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def expire() -> str:
    """Ends every access token, so that the next call needs a refresh."""
    access_tokens.clear()
    return "expired"


server.run("streamable-http")
