"""Errand's tools in LangGraph."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Any, Unpack, overload

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.types import interrupt

from ._agent import AgentCalls, agent_tools, cancel_if_waiting, model_name, wording
from ._api import CallOptions
from ._steps import Steps
from .client import AsyncErrand, Errand
from .errors import ErrandError
from .types import Tool

_Call = Callable[[dict[str, Any], str | None, RunnableConfig], Steps[str]]


class _ErrandTool(BaseTool):
    errand: Errand | AsyncErrand
    call: _Call

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        # A tool with a JSON Schema has no other way to learn its call's id. Errand checks the input.
        return (tool_input, tool_call_id), {}

    def _run(self, input: dict[str, Any], call_id: str | None, config: RunnableConfig) -> str:
        if isinstance(self.errand, AsyncErrand):
            raise TypeError("These tools were made from an AsyncErrand. Use ainvoke, or make them from an Errand.")
        return self.errand._perform(self.call(input, call_id, config))

    async def _arun(self, input: dict[str, Any], call_id: str | None, config: RunnableConfig) -> Any:
        if isinstance(self.errand, Errand):
            return await super()._arun(input, call_id, config)
        return await self.errand._perform(self.call(input, call_id, config))


def _tool(errand: Errand | AsyncErrand, tool: Tool, run: str | None, options: CallOptions) -> BaseTool:
    def call(input: dict[str, Any], call_id: str | None, config: RunnableConfig) -> Steps[str]:
        thread = config.get("configurable", {}).get("thread_id")
        calls = AgentCalls(errand._api, run or ("" if thread is None else str(thread)), options)
        outcome = yield from calls.start(call_id, tool, input)
        while outcome["status"] == "pending_approval":
            resume = interrupt(outcome)
            denied = resume.get("cancel") if isinstance(resume, dict) else resume is False and outcome["id"]
            if denied:
                # If it cannot be cancelled now, it still waits, and the graph is interrupted again.
                with contextlib.suppress(ErrandError):
                    yield from cancel_if_waiting(errand._api, denied)
            outcome = yield from calls.start(call_id, tool, input)
        return wording(outcome)

    schema = tool["inputSchema"]
    return _ErrandTool(
        name=model_name(tool), description=tool["description"], args_schema=schema, errand=errand, call=call
    )


@overload
def errand_tools(errand: Errand, *, run: str | None = None, **options: Unpack[CallOptions]) -> list[BaseTool]: ...
@overload
def errand_tools(
    errand: AsyncErrand, *, run: str | None = None, **options: Unpack[CallOptions]
) -> Awaitable[list[BaseTool]]: ...
def errand_tools(errand: Errand | AsyncErrand, *, run: str | None = None, **options: Unpack[CallOptions]) -> object:
    """Tools for a ToolNode or an agent. A call that waits interrupts the graph with its execution.

    Resume with True to look at the call again, which interrupts again if it still waits, or with False to cancel it.
    Calls that wait in one node cannot tell whose value it is, so name the execution there: {"cancel": id}.
    `run` is the graph's thread_id unless given.
    """

    def make() -> Steps[list[BaseTool]]:
        return [_tool(errand, tool, run, options) for tool in (yield from agent_tools(errand._api, options))]

    return errand._perform(make())
