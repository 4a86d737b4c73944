"""Signs in from a URL alone with the official Python client, and makes the call in each line of its input."""

import asyncio
import json
import sys
from urllib.parse import parse_qs, urlparse

import httpx
from mcp import ClientSession
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import OAuthClientInformationFull, OAuthClientMetadata, OAuthToken


class Storage:
    tokens: OAuthToken | None = None
    client: OAuthClientInformationFull | None = None

    async def get_tokens(self) -> OAuthToken | None:
        return self.tokens

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self.tokens = tokens

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self.client

    async def set_client_info(self, client: OAuthClientInformationFull) -> None:
        self.client = client


async def main(url: str) -> None:
    answers: asyncio.Queue[dict[str, list[str]]] = asyncio.Queue()

    async def receive(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        request = await reader.read(65536)
        if request:
            answers.put_nowait(parse_qs(urlparse(request.decode().split()[1]).query))
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nSigned in")
        writer.close()

    async def show(page: str) -> None:
        print(page, flush=True)

    async def await_code() -> tuple[str, str]:
        answer = await answers.get()
        return answer["code"][0], answer["state"][0]

    listener = await asyncio.start_server(receive, "127.0.0.1", 0)
    redirect = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/callback"
    metadata = OAuthClientMetadata(client_name="python", redirect_uris=[redirect])
    auth = OAuthClientProvider(url, metadata, Storage(), show, await_code)
    async with (
        httpx.AsyncClient(auth=auth, timeout=60) as http,
        streamable_http_client(url, http_client=http) as (read, write, _),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        while line := await asyncio.to_thread(sys.stdin.readline):
            result = await session.call_tool(**json.loads(line)["params"])
            print(result.model_dump_json(), flush=True)


asyncio.run(main(sys.argv[1]))
