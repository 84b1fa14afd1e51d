import base64
import random

import pytest

from leanchat.core.tokens import estimate_tokens

ENGLISH = (
    "At today's meeting we discussed the budget for next year and the plan to hire new staff. "
    "Please send your comments by Friday, so that we can finish the report.\n"
)


def generate_lines(create_line):
    generator = random.Random(1)
    return "".join(f"{create_line(generator)}\n" for _ in range(100))


SAMPLES = {
    "english": (ENGLISH, 33),
    "capitals": (ENGLISH.upper(), 42),
    "hindi": ("आज की बैठक में हमने अगले साल के बजट और नए कर्मचारियों की भर्ती की योजना पर चर्चा की।", 22),
    "bengali": ("আজকের সভায় আমরা আগামী বছরের বাজেট এবং নতুন কর্মী নিয়োগের পরিকল্পনা নিয়ে কথা বলেছি।", 23),
    "tamil": ("இன்றைய கூட்டத்தில் அடுத்த ஆண்டின் வரவு செலவுத் திட்டம் பற்றி நாங்கள் பேசினோம்.", 24),
    "malayalam": ("ഇന്നത്തെ യോഗത്തിൽ അടുത്ത വർഷത്തെ ബജറ്റിനെക്കുറിച്ച് ഞങ്ങൾ ചർച്ച ചെയ്തു.", 21),
    "odia": ("ଆଜିର ବୈଠକରେ ଆମେ ଆଗାମୀ ବର୍ଷର ବଜେଟ୍ ବିଷୟରେ ଆଲୋଚନା କଲୁ।", 53),
    "thai": ("ในการประชุมวันนี้เราได้หารือเรื่องงบประมาณของปีหน้าและแผนการรับพนักงานใหม่", 25),
    "amharic": ("በዛሬው ስብሰባ ስለሚቀጥለው ዓመት በጀት ተወያይተናል።", 63),
    "korean": ("오늘 회의에서는 다음 분기의 예산과 채용 계획을 논의했습니다.", 18),
    "chinese": ("我们今天讨论了下一个季度的预算和招聘计划，请在周五之前提出意见。", 20),
    "russian": ("Сегодня на совещании мы обсудили бюджет на следующий год и план найма.", 18),
    "greek": ("Στη σημερινή συνάντηση συζητήσαμε τον προϋπολογισμό του επόμενου έτους.", 26),
    "floats": (generate_lines(lambda rng: f"{rng.random()},{rng.random() * 100}"), 1699),
    "integers": (generate_lines(lambda rng: f"{rng.randrange(100)} {rng.randrange(10**9)}"), 600),
    "hex": (generate_lines(lambda rng: rng.randbytes(20).hex()), 2386),
    "uppercase_hex": (generate_lines(lambda rng: rng.randbytes(20).hex().upper()), 2406),
    "base64": (generate_lines(lambda rng: base64.b64encode(rng.randbytes(57)).decode()), 5311),
}
"""Each text with its token count by o200k_base."""


@pytest.mark.parametrize(("text", "expected_tokens"), SAMPLES.values(), ids=SAMPLES)
def test_estimate_is_near_the_o200k_count(text, expected_tokens):
    assert expected_tokens == pytest.approx(estimate_tokens(text), rel=0.25)


def test_estimate_of_a_long_text_is_the_sum_of_its_slices():
    part = "Line 12: 회의 at 3PM, see notes.txt\n" * 1000
    assert estimate_tokens(part * 100) == pytest.approx(100 * estimate_tokens(part), rel=1e-4)


@pytest.mark.parametrize(("text", "expected"), [("", 0), ("a", 1), ("text", 1), (" ", 1)])
def test_only_empty_text_has_no_tokens(text, expected):
    assert estimate_tokens(text) == expected
