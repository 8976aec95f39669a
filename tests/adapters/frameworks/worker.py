"""Another process, which approves a paused run: `python -m ...worker DRIVER ID < dump`."""

import asyncio
import json
import sys

from tests.adapters.frameworks.stage import load


async def approve(driver, id):
    chat = driver.Chat(driver.keeper(), id)
    await chat.restore(sys.stdin.buffer.read())
    chat.script.will("Sent.")
    outcome = await chat.answer(approve=True)
    await chat.close()
    return {"reply": outcome.reply, "ran": chat.script.ran}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(approve(load(sys.argv[1]), sys.argv[2]))))
