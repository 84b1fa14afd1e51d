"""A small local vocabulary is far denser than the estimate on most scripts."""

import base64
import json
import random
from functools import cache

import httpx

from leanchat.core.text import extract_searchable_text
from tests.context.simulated_chat import (
    SimulatedChat,
    create_model,
    generate_text,
)

TEXTS = [
    generate_text(2500),
    "오늘 회의에서는 다음 분기의 예산과 채용 계획을 논의했습니다.\n" * 150,
    "我们今天讨论了下一个季度的预算和招聘计划。\n" * 200,
    "Сегодня мы обсудили бюджет на следующий квартал.\n" * 150,
    "ประชุมวันนี้เรื่องงบประมาณ 🎉🙂\n" * 150,
    base64.b64encode(random.Random(1).randbytes(6000)).decode(),
    json.dumps(
        [{"id": 90_000 + number, "total": number * 7.25} for number in range(300)], indent=2
    ),
]


def test_no_request_overflows_a_real_local_tokenizer_at_4k(real_model):
    url = httpx.URL(real_model.url).copy_with(path="/tokenize")
    headers = {"authorization": f"Bearer {real_model.key}"}
    with httpx.Client(headers=headers, trust_env=False, timeout=120) as client:

        @cache
        def count_text_tokens(text):
            return len(client.post(url, json={"content": text}).json()["tokens"])

        def count_request_tokens(request, messages):
            tools = json.dumps(
                [(tool.name, tool.description, tool.schema) for tool in request.tools]
            )
            message_tokens = (
                8 + count_text_tokens(extract_searchable_text(message)) for message in messages
            )
            return (
                count_text_tokens(request.system) + count_text_tokens(tools) + sum(message_tokens)
            )

        chat, rng = SimulatedChat(create_model(4096, local=True)), random.Random(1)
        chat.server.count_tokens = count_request_tokens
        for _ in range(100):
            chat.run_round(*rng.choices(TEXTS, k=rng.randint(1, 3)))
            if rng.random() < 0.15:
                chat.add_user_message(rng.choice(TEXTS)[: rng.choice([200, 6000])])
    assert 2500 < max(chat.prompt_sizes) < 3700
