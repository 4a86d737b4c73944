"""The model is the scripted one that e2e/clients serves, which reads its step from the prompt."""

import json
from pathlib import Path

from agents import Agent, Runner, RunState
from script import play_steps

from errand import AsyncErrand
from errand.openai_agents import errand_tools


async def play(step):
    async with AsyncErrand() as errand:
        tools = await errand_tools(errand, run=step["run"])
        agent = Agent(name="Support", tools=tools)
        start = json.dumps(step)
        if "approve" in step:
            start = await RunState.from_string(agent, Path(step["run"]).read_text())
            for interruption in start.get_interruptions():
                (start.approve if step["approve"] else start.reject)(interruption)
        result = await Runner.run(agent, start)
        if not result.interruptions:
            return {"told": result.final_output}
        Path(step["run"]).write_text(result.to_state().to_string())
        return {"waits": (await tools.execution(result.interruptions[0]))["approvalUrl"]}


play_steps(play)
