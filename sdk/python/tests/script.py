"""Plays the steps that e2e/clients sends to an agent, and prints what came of each.

The model calls a step's `tool` with its `input` once, and then says what it was told.
A step with `approve` resumes the run from its file.
"""

import asyncio
import json
import sys


def play_steps(play):
    async def each():
        results = []
        for step in json.load(sys.stdin):
            try:
                results.append(await play(step))
            except Exception as error:
                results.append({"error": repr(error)})
        return results

    print(json.dumps(asyncio.run(each())))
