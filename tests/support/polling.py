"""Polls a condition without blocking the event loop."""

import asyncio


async def wait_until(condition, timeout_s=60, interval_s=0.005):
    """Return the first truthy result of `condition`."""
    async with asyncio.timeout(timeout_s):
        while not (value := condition()):
            await asyncio.sleep(interval_s)
    return value
