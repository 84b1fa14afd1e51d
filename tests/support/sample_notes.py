"""Text files for a model to read, each with one unique fact."""

import json
import random

WORDS = [
    "harbour",
    "lantern",
    "meadow",
    "copper",
    "signal",
    "winter",
    "ledger",
    "orchard",
    "compass",
    "gravel",
    "willow",
    "thread",
    "market",
    "anchor",
    "timber",
    "velvet",
    "canyon",
    "ribbon",
    "furnace",
    "parcel",
    "the",
    "of",
    "and",
    "to",
    "in",
    "is",
    "that",
    "with",
]
HOUSE_RULES = """\
Each room has one locker, beside the door. Guests may leave their bags in it during the day.
The code opens the locker of that room only, and the front desk changes it every month.
Please do not write the code on the door, and do not give it to other guests.
If the locker does not open, wait a minute, type the code again, and then turn the handle.
Food and wet clothes do not belong in the locker. The cleaners empty it when the guest leaves.
Anything that they find is kept at the front desk for thirty days, and then given away.
The front desk is open from seven in the morning until ten at night, also on holidays.
Guests who forget the code can ask there, and must show their room key when they do.

"""


def generate_text(words, seed=0):
    chosen = random.Random(seed).choices(WORDS, k=words)
    return "\n".join(" ".join(chosen[start : start + 12]) for start in range(0, words, 12))


def format_fact(number):
    return f"The locker code of room {number} is zq{number * 7919:06d}."


def write_notes(directory, count, words=600):
    """Write note0.txt and so on. The fact is in the middle, which no placeholder quotes."""
    directory.mkdir(exist_ok=True)
    for number in range(count):
        halves = generate_text(words // 2, number), generate_text(words // 2, -number - 1)
        (directory / f"note{number}.txt").write_text(f"\n{format_fact(number)}\n".join(halves))
    return directory


def write_memos(directory, count):
    """Write notes in real sentences: random words make the small real model repeat itself."""
    directory.mkdir(exist_ok=True)
    for number in range(count):
        (directory / f"note{number}.txt").write_text(
            f"{format_fact(number)}\n\n{HOUSE_RULES}{format_fact(number)}"
        )
    return directory


def format_tool_settings(directory, extra_toml=""):
    """Return a `[tools]` table that grants `directory`."""
    return f"[tools]\nfolders = [{json.dumps(str(directory))}]\n{extra_toml}\n"
