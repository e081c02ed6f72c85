"""The features that predict which line of a file a fix will change."""

from collections import Counter
from collections.abc import Collection
from itertools import chain
from math import log, log1p

from satdlint.risk.code_lines import extract_code_lines, mask_non_words
from satdlint.syntax.base import LanguageSpec
from satdlint.syntax.comment_styles import LINE_COMMENT_DELIMITER

LENGTH_FEATURE = "length"

_TAB_WIDTH = 4


def compute_line_features(
    text: str, language: LanguageSpec, line_numbers: Collection[int] | None = None
) -> tuple[list[int], dict[str, list[float]]]:
    """Return the code lines among `line_numbers` (None: all), and each feature's values."""
    code = extract_code_lines(text, language)
    masked_lines = mask_non_words("\n".join(code.values())).replace(".", " ").split("\n")
    words_by_line = dict(zip(code, map(str.split, masked_lines), strict=False))
    count_uses = Counter(chain.from_iterable(words_by_line.values())).__getitem__
    numbers = list(code) if line_numbers is None else sorted(code.keys() & line_numbers)
    lines = [code[number] for number in numbers]
    words = [words_by_line[number] for number in numbers]
    raw_lines = ["", "", "", *text.split("\n")]
    return numbers, {
        LENGTH_FEATURE: [log(len(line.strip()) + 1) for line in lines],
        "depth": [
            log1p(
                (len(expanded := line.expandtabs(_TAB_WIDTH)) - len(expanded.lstrip())) / _TAB_WIDTH
            )
            for line in lines
        ],
        "calls": [log1p(line.count("(")) for line in lines],
        "commas": [log1p(line.count(",")) for line in lines],
        "new": ["new" in line for line in words],
        "return": ["return" in line for line in words],
        "rarest word": [-log(min(map(count_uses, line))) if line else 0 for line in words],
        # On the line itself, or on one of the three above it.
        "remark": [
            LINE_COMMENT_DELIMITER in "\n".join(raw_lines[number - 1 : number + 3])
            for number in numbers
        ],
    }
