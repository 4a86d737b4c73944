import copy
import dataclasses
import functools
import os
import re
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, Generic, Literal, ParamSpec, Self, TypedDict, TypeVar, Unpack, overload

import httpx

from ._api import Api, Query, is_finished, segment
from ._steps import Steps, perform, perform_async
from .types import Execution, OutputPage, Tool

__all__ = ["AsyncErrand", "Errand", "is_finished"]

P = ParamSpec("P")
T = TypeVar("T")


class Settings(TypedDict, total=False):
    workspace: str
    """The default is ERRAND_WORKSPACE, or else the one that the token was made in."""
    user: str
    """The person or guest whom every request is made for."""
    retries: int
    """How often a request is tried again. The default is 5."""


class ToolQuery(TypedDict, total=False):
    environment: str | None
    version: Literal["published", "draft"] | None
    portable: bool


class ExecutionFilter(TypedDict, total=False):
    status: str
    tool: str
    caller: str
    since: str
    until: str
    parent: str
    idempotency_key: str
    limit: int


class OutputQuery(TypedDict, total=False):
    pointer: str
    cursor: str
    limit: int
    max_output_bytes: int


class _Method(Generic[P, T]):
    """An operation of Api as a method: a plain one on Errand, and a coroutine on AsyncErrand."""

    def __init__(self, operation: Callable[Concatenate[Api, P], Steps[T]]) -> None:
        self._operation = operation
        self.__doc__ = operation.__doc__

    @overload
    def __get__(self, client: "Errand", owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: "AsyncErrand", owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: "Errand | AsyncErrand | None", owner: type) -> object:
        if client is None:
            return self

        @functools.wraps(functools.partial(self._operation, client._api))
        def method(*args: P.args, **kwargs: P.kwargs) -> object:
            return client._perform(self._operation(client._api, *args, **kwargs))

        method.__doc__ = self.__doc__
        return method


class _Client:
    def __init__(self, url: str | None, token: str | None, settings: Settings) -> None:
        if unknown := settings.keys() - Settings.__annotations__.keys():
            raise TypeError(f"Errand takes no {min(unknown)!r}.")
        url = url or os.environ.get("ERRAND_URL") or "http://127.0.0.1:7340"
        if not re.match("https?://[^/]", url, re.IGNORECASE):
            raise ValueError("Errand's url must start with http:// or https://.")
        token = os.environ.get("ERRAND_TOKEN") if token is None else token
        if not token:
            raise ValueError("Errand needs a token: pass one, or set ERRAND_TOKEN.")
        self._api = Api(
            url=url.rstrip("/"),
            token=token.strip(),
            workspace=settings.get("workspace") or os.environ.get("ERRAND_WORKSPACE") or None,
            user=settings.get("user"),
            retries=settings.get("retries", 5),
        )

    def acting_for(self, user: str) -> Self:
        """The same client, acting for a person or guest. The two share their connections."""
        # Without a user, requests would be the application's own.
        if not user:
            raise ValueError("acting_for needs the id of a user.")
        other = copy.copy(self)
        other._api = dataclasses.replace(self._api, user=user)
        return other

    run = _Method(Api.run)
    script = _Method(Api.script)
    decide = _Method(Api.decide)
    execution = _Method(Api.execution)
    wait = _Method(Api.wait)
    cancel = _Method(Api.cancel)
    upload = _Method(Api.upload)
    download = _Method(Api.download)
    guest_token = _Method(Api.guest_token)
    connect_link = _Method(Api.connect_link)
    request = _Method(Api.request)


class Errand(_Client):
    """A client of one server. `url` and `token` default to ERRAND_URL and ERRAND_TOKEN."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        http: httpx.Client | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        super().__init__(url, token, settings)
        self._http = http or httpx.Client()

    def _perform(self, steps: Steps[T]) -> T:
        return perform(steps, self._http)

    def _pages(self, path: str, query: Query | None) -> Iterator[Any]:
        while query is not None:
            page, query = self._perform(self._api.page(path, query))
            yield page

    def list(self, path: str, query: Query | None = None) -> Iterator[Any]:
        """Gives each item of any list under /api/v1."""
        return (item for page in self._pages(path, query or {}) for item in page)

    def tools(self, q: str | None = None, **query: Unpack[ToolQuery]) -> Iterator[Tool]:
        """Lists the tools that the caller may run, or searches them for the words in `q`."""
        return self.list("/tools", {"q": q, **query})

    def executions(self, **filter: Unpack[ExecutionFilter]) -> Iterator[Execution]:
        """Lists executions, newest first."""
        return self.list("/executions", filter)

    def output(self, id: str, **query: Unpack[OutputQuery]) -> Iterator[OutputPage]:
        """Pages through a stored output, or through the value at a JSON Pointer in it."""
        return self._pages(f"/executions/{segment(id)}/output", query)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncErrand(_Client):
    """Errand for asyncio: its methods are awaited, and its lists are read with `async for`."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        http: httpx.AsyncClient | None = None,
        **settings: Unpack[Settings],
    ) -> None:
        super().__init__(url, token, settings)
        self._http = http or httpx.AsyncClient()

    async def _perform(self, steps: Steps[T]) -> T:
        return await perform_async(steps, self._http)

    async def _pages(self, path: str, query: Query | None) -> AsyncIterator[Any]:
        while query is not None:
            page, query = await self._perform(self._api.page(path, query))
            yield page

    def list(self, path: str, query: Query | None = None) -> AsyncIterator[Any]:
        """Gives each item of any list under /api/v1."""
        return (item async for page in self._pages(path, query or {}) for item in page)

    def tools(self, q: str | None = None, **query: Unpack[ToolQuery]) -> AsyncIterator[Tool]:
        """Lists the tools that the caller may run, or searches them for the words in `q`."""
        return self.list("/tools", {"q": q, **query})

    def executions(self, **filter: Unpack[ExecutionFilter]) -> AsyncIterator[Execution]:
        """Lists executions, newest first."""
        return self.list("/executions", filter)

    def output(self, id: str, **query: Unpack[OutputQuery]) -> AsyncIterator[OutputPage]:
        """Pages through a stored output, or through the value at a JSON Pointer in it."""
        return self._pages(f"/executions/{segment(id)}/output", query)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
