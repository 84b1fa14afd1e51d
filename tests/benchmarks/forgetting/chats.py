"""Builds the chats of `questions.toml` on the real engine, with scripted replies."""

import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from leanchat.core.approval import ApprovalPrompt
from leanchat.core.errors import LeanchatError
from leanchat.tools.builtin.base import BuiltInTool, ToolArguments
from leanchat.tools.builtin.groups import WEB_GROUP
from leanchat.tools.definition import PreparedCall, ToolDefinition, ToolOutput
from tests.support.fake_provider import FakeCall

SCENARIOS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text("utf-8"))


@dataclass(frozen=True)
class Question:
    """An entry of `questions`; see `questions.toml`."""

    text: str
    evidence: str
    answer: str
    is_paraphrased: bool = False


class ReadDocumentArguments(ToolArguments):
    """Read a document."""

    tool_name = "read_document"

    name: str


def create_document_tool(documents):
    """Return a tool class that reads `documents`. Unlike `read_file`, it does not paginate."""

    class ReadDocumentTool(BuiltInTool):
        definition = ToolDefinition(
            schema=ReadDocumentArguments.create_tool_schema(),
            title="Read documents",
            action_label="Read",
            group=WEB_GROUP,
        )

        async def prepare_call(self, arguments, context):
            name = ReadDocumentArguments.parse_arguments(arguments).name
            if name not in documents:
                raise LeanchatError(f"There is no document {name!r}.")

            async def execute_call():
                return ToolOutput(documents[name])

            return PreparedCall(ApprovalPrompt("Read"), [], execute_call)

    return ReadDocumentTool


def generate_distractors(scenario):
    """Return the distractors in random order. No number in them is a correct answer."""
    rng = random.Random(0)
    answers = "|".join(question["answer"] for question in scenario["questions"])
    numbers = [str(number) for number in range(13, 99) if not re.search(answers, str(number))]
    distractors = [
        re.sub(r"\{n\}", lambda _: rng.choice(numbers), template.replace("{name}", name))
        for name in scenario["distractor_names"]
        for template in scenario["distractor_templates"]
    ]
    return rng.sample(distractors, len(distractors))


def interleave_texts(texts, distractors):
    """Spread `distractors` evenly between `texts`."""
    groups = (distractors[index :: len(texts)] for index in range(len(texts)))
    return [item for text, group in zip(texts, groups, strict=True) for item in (text, *group)]


def create_documents(name, *, is_compacted):
    """Return the texts of the scenario `name` by document name.

    The baseline has no distractors. Otherwise they also fill the parts that stay in the request:
    the ends of a shortened document, and the latest messages after a summary.
    """
    texts = SCENARIOS[name]["texts"]
    distractors = generate_distractors(SCENARIOS[name]) if is_compacted else []
    if name == "shortened":
        head, middle, tail = distractors[:7], distractors[7:-3], distractors[-3:]
        return {"handbook": "\n\n".join([*head, *interleave_texts(texts, middle), *tail])}
    if name == "cleared":
        # The planner never clears a result of 150 tokens or less.
        groups = (texts[:2], distractors[::2], texts[2:], distractors[1::2])
        texts = ["\n\n".join(group) for group in groups if group]
    else:
        texts = [*interleave_texts(texts, distractors[:-4]), *distractors[-4:]]
    return {f"note{number}": text for number, text in enumerate(texts, 1)}


async def play_scenario(name, documents, driver, fake, *, is_compacted):
    """Run the chat up to its questions. If `is_compacted`, its facts leave the request."""
    scenario = SCENARIOS[name]
    fake.default_response = scenario["reply"]
    if name != "summarised":
        fake.queue_responses([FakeCall("read_document", {"name": key}) for key in documents])
        await driver.send_message(scenario["request"])
        if name == "cleared" and is_compacted:
            await driver.engine.chats.update_options(
                driver.chat_id, context=await _get_clearing_options(driver)
            )
        return
    for text in (scenario["request"], *documents.values()):
        await driver.send_message(text)
    if is_compacted:
        fake.summary = scenario["summary"]
        driver.runs.summarize_history(driver.chat_id)
        await driver.wait_for_run()


async def _get_clearing_options(driver):
    chat = await driver.engine.chats.get_chat(driver.chat_id)
    return chat.options.context | {"trigger": 0, "keep": 0}
