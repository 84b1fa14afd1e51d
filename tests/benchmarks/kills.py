"""Kills processes at random times: `python -m tests.benchmarks.kills [COUNT [SEED [PATTERN]]]`.

After each, the store must open, hold every finished step, and take another message. Undo must
bring back every file. PATTERN selects scenarios by name.
"""

import os
import random
import re
import sys
import tempfile
import traceback
from pathlib import Path

from tests.benchmarks.report import print_measurement
from tests.end_to_end.checkpoint_kill_scenarios import CHECKPOINT_SCENARIOS
from tests.end_to_end.kill_scenarios import SCENARIOS
from tests.support.fake_provider.provider import KEY_VARIABLE, FakeProvider

KILLS_PER_STORE = 20
"""In a much larger store, an import finishes before polling detects that it has started."""


def main(count=200, first_seed=0, pattern=""):
    all_scenarios = (*SCENARIOS, *CHECKPOINT_SCENARIOS)
    scenarios = [scenario for scenario in all_scenarios if re.search(pattern, scenario.__name__)]
    kills, failures, seed = [], 0, first_seed
    with tempfile.TemporaryDirectory() as directory, FakeProvider() as fake:
        while len(kills) + failures < count:
            (home := Path(directory, f"home{seed // KILLS_PER_STORE}")).mkdir(exist_ok=True)
            os.environ.update({"LEANCHAT_HOME": str(home), KEY_VARIABLE: fake.key})
            scenario = scenarios[(len(kills) + failures) % len(scenarios)]
            try:
                result = scenario(home, fake, random.Random(seed))
                assert not fake.client_bugs, fake.client_bugs
                kills += [result] if result.was_running else []
            except AssertionError:
                failures += 1
                print(f"{scenario.__name__}, seed {seed}: {traceback.format_exc(-2)}", flush=True)
            fake.requests.clear()
            fake.client_bugs.clear()
            seed += 1
    print_measurement("Kills survived", len(kills), at_least=count)
    print_measurement(
        "Longest loss of a streaming reply", max(result.lost_s for result in kills), "s", at_most=1
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]), *sys.argv[3:])
