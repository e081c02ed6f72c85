"""The prefilter's line diff. `tests/risk/test_fix_warning.py` tests it in repositories."""

import random
from collections import Counter

from satdlint.pipeline.fix_prefilter import _diff_line_keys


def test_diff_line_keys_equals_multiset_difference_of_lines():
    rng = random.Random(0)
    for _ in range(2000):
        old, new = (
            b"".join(rng.choices([b"a", b"b", b"\n", b"\r\n"], k=rng.randrange(12)))
            for _ in range(2)
        )
        old_lines, new_lines = (Counter(filter(None, text.splitlines())) for text in (old, new))
        assert _diff_line_keys(old, new) == (set(old_lines - new_lines), set(new_lines - old_lines))
