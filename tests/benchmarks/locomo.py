"""The share of LoCoMo's evidence that the first page of `recall` contains.

    python -m tests.benchmarks.locomo

LoCoMo (Maharana et al., ACL 2024) has long conversations, and questions whose evidence turns its
annotators marked. The query is the question. A turn counts only if the page contains it whole.
"""

import gzip
import json
import os
import re
import statistics
from datetime import datetime
from pathlib import Path

from leanchat.core.messages import Message
from leanchat.core.pagination import PageBudget
from leanchat.core.parts import TextPart
from leanchat.core.tokens import estimate_tokens
from leanchat.engine.tools.recall import RecallReader
from tests.benchmarks.report import print_measurement
from tests.store.factories import create_chat_with, open_temporary_store

SAMPLE_PATH = "samples/locomo-1-5.json.gz"
TUNING_CONVERSATION_COUNT = 2
"""The ranking's constants were chosen on these first conversations."""
UNANSWERABLE_CATEGORY = 5


def load_conversations(path):
    """Yield the messages of each conversation, and its questions with their evidence texts."""
    for sample in json.loads(gzip.decompress(path.read_bytes())):
        conversation, messages, texts_by_id = sample["conversation"], [], {}
        session_keys = [key for key in conversation if re.fullmatch(r"session_\d+", key)]
        for key in sorted(session_keys, key=lambda key: parse_turn_ids(f"D{key[8:]}:0")):
            started_at = datetime.strptime(
                conversation[f"{key}_date_time"], "%I:%M %p on %d %B, %Y"
            ).astimezone()
            for turn in conversation[key]:
                [turn_id] = parse_turn_ids(turn["dia_id"])
                texts_by_id[turn_id] = text = " ".join(turn["text"].split())
                caption = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                role = "user" if turn["speaker"] == conversation["speaker_a"] else "assistant"
                part = TextPart(f"{turn['speaker']}: {text}{caption}")
                messages.append(Message(role, (part,), created_at=started_at.timestamp()))
        questions = []
        for entry in sample["qa"]:
            turn_ids = texts_by_id.keys() & parse_turn_ids(" ".join(entry["evidence"]))
            if turn_ids and entry["category"] != UNANSWERABLE_CATEGORY:
                questions.append((entry["question"], [texts_by_id[id_] for id_ in turn_ids]))
        yield messages, questions


def parse_turn_ids(text):
    return [(int(session), int(turn)) for session, turn in re.findall(r"D:?(\d+):(\d+)", text)]


def generate_pages(conversations):
    """Yield the first page for each question, and the question's evidence texts."""
    for messages, questions in conversations:
        with open_temporary_store() as store:
            chat_id = create_chat_with(store, *messages)
            reader = RecallReader(
                chat_id, store.messages.load_branch(chat_id), (), PageBudget(8000)
            )
            for question, evidence_texts in questions:
                yield reader.read_history(store, {"query": question}).text, evidence_texts


def compute_evidence_share(page, evidence_texts):
    collapsed_page = " ".join(page.split())
    return statistics.fmean(text in collapsed_page for text in evidence_texts)


def main():
    conversations = list(load_conversations(Path(os.environ["LEANCHAT_CORPUS"], SAMPLE_PATH)))
    for name, subset in (
        ("tuning", conversations[:TUNING_CONVERSATION_COUNT]),
        ("held out", conversations[TUNING_CONVERSATION_COUNT:]),
    ):
        pages = list(generate_pages(subset))
        share = statistics.fmean(compute_evidence_share(*page) for page in pages)
        print_measurement(
            f"evidence found, {name}, {len(pages)} questions", 100 * share, "%", at_least=84
        )
        page_tokens = statistics.fmean(estimate_tokens(page) for page, _ in pages)
        print_measurement(f"mean page size, {name}", page_tokens, "tokens", at_most=2000)


if __name__ == "__main__":
    main()
