"""Measures decoding accuracy on short legacy-encoded comments, and the overhead on UTF-8.

Usage: python benchmarks/decoding.py

The comments are translated messages of Debian's apt, bash, coreutils, dpkg, git, grep and tar.
"""

import gettext
import random
import re
from collections.abc import Iterator
from timeit import repeat

from satdlint.decoding import decode_text

PROGRAMS = ("apt", "bash", "coreutils", "dpkg", "git", "grep", "tar")
ENCODINGS = {
    "zh_CN": ["gbk"],
    "zh_TW": ["cp950"],
    "ja": ["cp932", "euc_jp"],
    "ko": ["cp949"],
    "ru": ["cp1251", "koi8_r"],
    "uk": ["cp1251"],
    "de": ["cp1252"],
    "es": ["cp1252"],
    "fr": ["cp1252"],
    "pt_BR": ["cp1252"],
    "cs": ["cp1250"],
    "pl": ["cp1250", "iso8859_2"],
    "el": ["cp1253"],
    "tr": ["cp1254"],
}
SAMPLE_SIZE = 40
SOURCE_TEMPLATE = "package shop;\n\npublic class Orders {{\n    // TODO {}\n    int size;\n}}\n"


def iter_messages(locale: str) -> Iterator[str]:
    """Yield messages of 2 to 10 characters for CJK locales, and of 6 to 40 for the others."""
    lengths = range(2, 11) if locale[:2] in ("zh", "ja", "ko") else range(6, 41)
    for program in PROGRAMS:
        catalog = gettext.translation(program, "/usr/share/locale", [locale], fallback=True)
        for text in getattr(catalog, "_catalog", {}).values():
            if len(text) in lengths and not text.isascii() and not re.search(r"[%\n\t<-]", text):
                yield text


def main() -> None:
    rng = random.Random(3)
    correct_count = total = 0
    for locale, encodings in ENCODINGS.items():
        sources = sorted({SOURCE_TEMPLATE.format(text) for text in iter_messages(locale)})
        for name in encodings:
            encodable = [
                text for text in sources if text.encode(name, "ignore").decode(name) == text
            ]
            sample = rng.sample(encodable, min(SAMPLE_SIZE, len(encodable)))
            match_count = sum(decode_text(text.encode(name)) == text for text in sample)
            print(f"{locale:6} {name:10} {match_count} of {len(sample)}")
            correct_count, total = correct_count + match_count, total + len(sample)
    print(f"All: {correct_count} of {total} ({correct_count / total:.1%})")
    for name, words in (("ASCII", "check the size"), ("UTF-8", "Größe prüfen")):
        data = SOURCE_TEMPLATE.format(words).encode() * 200
        scope = {"data": data, "decode": decode_text}
        decode_text_seconds, builtin_seconds = (
            min(repeat(call, number=2000, globals=scope))
            for call in ("decode(data)", "data.decode()")
        )
        print(f"{name}: {decode_text_seconds / builtin_seconds:.2f} times the time of bytes.decode")


if __name__ == "__main__":
    main()
