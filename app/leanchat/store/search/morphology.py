"""Stop words and stemming rules for English, Korean, Chinese and Japanese queries."""

import re

MIN_STEM_LENGTH = 3
MAX_STEM_LENGTH = 6
"""A stem is matched as a prefix, so truncating it also covers suffixes that have no rule."""

_ENGLISH_STOP_WORDS = """
a about after again all also am an and any are aren as at be because been before being both but by
can could couldn d did didn do does doesn doing don each for from had has have having he her here
hers him his how i if in into is isn it its just ll m many may me might more most much must my no
nor not now of on once or other our re s shall she should so some such t than that the their them
then there these they this those to too us ve very was wasn we were what when where which while
who whom whose why will with would you your yours
ahead alright awesome bye continue cool earlier exactly good got great hello hey hi lot nice
ok okay perfect please proceed remember remind sorry sounds sure tell thank thanks thx yeah yep yes
"""
_KOREAN_STOP_WORDS = """
그 이 저 그것 이것 저것 그거 이거 거 것 게 수 때 좀 더 또 잘 안 못 나 내 제 너 우리 저희 네 예 응
무엇 뭐 뭘 무슨 어느 어떤 어디 언제 누구 누가 왜 얼마 몇 아까 다시 혹시 그럼 그리고 그런데 근데
그래서 그래 정말 대해 대한 대해서 해 줘 주세요 아니 아니요 감사 계속 안녕 부탁 말 수고
"""
STOP_WORDS = frozenset((_ENGLISH_STOP_WORDS + _KOREAN_STOP_WORDS).split())
_KOREAN_STOP_STEMS = """
어떻 얼마 뭐 뭔 무엇 언제 어디 누구 그렇 고마 고맙 알려 알겠 좋아요 좋네 해주 해줘 말한 말했 기억나
기억해 있 없 했 됐 되나 되는 하는 하나요
"""
_KOREAN_STOP_PREFIXES = tuple(_KOREAN_STOP_STEMS.split())

_ENGLISH_SUFFIX = re.compile(r"(?:ing|ied|ed|ies|es|(?<!s)s|ly|e|y)$")
_KOREAN_PARTICLES = """
은 는 이 가 을 를 에 의 도 만 로 와 과 랑 나 으로 에서 에게 한테 께 께서 부터 까지 보다 처럼 마다
이랑 이나 하고 라고 이라고 라는 이라는
"""
_KOREAN_ENDINGS = """
야 이야 요 예요 이에요 이다 입니다 입니까 인가 인가요 인지 이지 이죠 였 이었 하 한 할 함 해 했
합니다 합니까 되 된 될 돼 됐 됩니다 었 았
"""
# Compiled on first use, and cached, by `re`.
_KOREAN_SUFFIX = (
    f"(?<=.)(?:들?(?:{'|'.join(_KOREAN_PARTICLES.split())})[는도만의]?"
    f"|(?:{'|'.join(_KOREAN_ENDINGS.split())})"
    "(?:[다어지나고는던기면죠서여야요줘니까더라습]*|주세요|세요))$"
)
_AMBIGUOUS_KOREAN_SUFFIXES = "이가의도만로와과나야요하한할함해"
"""Syllables that also end many two-syllable nouns, such as 회의, 휴가 and 기한."""

CJK_STOP_PATTERN = (
    "为什么|什么|怎么样|怎么|多少|哪里|哪个|我们|你们|他们|这个|那个|请问|告诉|刚才|之前|谢谢|你好"
    "|继续|好的|[的了是吗呢吧啊我你他她它在和请这那谁哪几何\u3041-\u3096]"
)
"""Chinese function words, and hiragana, in which Japanese writes particles and inflections."""


def stem_english_word(word: str) -> str:
    """Return a prefix that the inflected forms of the lower-case `word` share."""
    stem = _ENGLISH_SUFFIX.sub("", word)
    if len(stem) < MIN_STEM_LENGTH and word.endswith(("ed", "es")):
        return word[:MIN_STEM_LENGTH]
    if len(stem) < MIN_STEM_LENGTH or (len(stem) == MIN_STEM_LENGTH and word[3:] in ("e", "y")):
        return word[:MAX_STEM_LENGTH]
    has_doubled_consonant = stem != word and len(stem) > MIN_STEM_LENGTH and stem[-1] == stem[-2]
    return (stem[:-1] if has_doubled_consonant else stem)[:MAX_STEM_LENGTH]


def stem_korean_word(word: str) -> list[str]:
    """Return the stem of `word`: two readings if it is ambiguous, and none for a stop word."""
    stem = re.sub(_KOREAN_SUFFIX, "", word)
    if word in STOP_WORDS or word.startswith(_KOREAN_STOP_PREFIXES):
        return []
    is_ambiguous = len(word) == 2 and stem != word and word[1] in _AMBIGUOUS_KOREAN_SUFFIXES
    readings = [word, stem] if is_ambiguous else [stem]
    return [reading for reading in readings if reading not in STOP_WORDS]


def is_korean_suffix(text: str) -> bool:
    """Whether `text` is only a particle or an ending, as after the Latin word in `API를`."""
    return re.compile(_KOREAN_SUFFIX).fullmatch(f" {text}", 1) is not None
