import random

import pytest
from fuzz_targets import SEEDS


@pytest.mark.parametrize("target", SEEDS, ids=lambda target: target.__name__)
def test_target_returns_or_raises_satdlint_error_on_mutated_input(target):
    rng = random.Random(0)
    seed = SEEDS[target]
    target(seed)
    for _ in range(150):
        data = bytearray(seed)
        for _ in range(rng.randint(1, 3)):
            offset, seed_offset = rng.randrange(len(data)), rng.randrange(len(seed))
            replacements = (
                b"",
                rng.randbytes(1),
                seed[seed_offset : seed_offset + rng.randint(1, 9)],
                b"9",
            )
            data[offset : offset + rng.randint(0, 2)] = rng.choice(replacements)
        target(bytes(data))
