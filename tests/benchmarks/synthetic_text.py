"""Generates random text whose word frequencies follow Zipf's law."""

import functools
import itertools
import random

from tests.benchmarks.big_store import WORDS

SCRIPTS = ("latin", "korean", "chinese")


def _compute_zipf_weights(count):
    return list(itertools.accumulate(1 / rank for rank in range(1, count + 1)))


@functools.cache
def generate_vocabulary(script):
    """Return the words of `script`, the most frequent first."""
    if script == "latin":
        return WORDS
    generator = random.Random(script)
    codes, count = (
        (range(0xAC00, 0xD7A4), 1200) if script == "korean" else (range(0x4E00, 0x9FA6), 3500)
    )
    letters, weights = (
        [chr(code) for code in generator.sample(codes, count)],
        _compute_zipf_weights(count),
    )
    lengths = (2, 2, 3, 3, 4) if script == "korean" else (1, 2, 2, 2, 3)
    return [
        "".join(generator.choices(letters, cum_weights=weights, k=generator.choice(lengths)))
        for _ in WORDS
    ]


@functools.cache
def _generate_sentence_pool(script):
    generator, words, weights = (
        random.Random(1),
        generate_vocabulary(script),
        _compute_zipf_weights(len(WORDS)),
    )
    space, separators = (
        ("", "，。") if script == "chinese" else (" ", (", ", ". ", ". ", ".\n", "’s. "))
    )
    return [
        space.join(generator.choices(words, cum_weights=weights, k=generator.randint(4, 16)))
        + generator.choice(separators)
        for _ in range(100_000)
    ]


def generate_sentences(generator, script, sentence_count):
    return "".join(generator.choices(_generate_sentence_pool(script), k=sentence_count))
