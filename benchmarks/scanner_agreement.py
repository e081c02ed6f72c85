"""Compares a language's comments, and their enclosing symbols, with a real parser's.

python benchmarks/scanner_agreement.py LANGUAGE DIRECTORY...
"""

import re
import sys
from collections import Counter
from pathlib import Path

from oracles import NAMED_NODES, ORACLES, parse_enclosing_symbols
from script_oracles import SCRIPT_ORACLES

from satdlint.syntax import SUFFIXES_BY_LANGUAGE
from satdlint.syntax.document import Document

MAX_SYMBOLS_PER_FILE = 10


def iter_documents(language, directory):
    for file in sorted(Path(directory).rglob("*")):
        if file.as_posix().endswith(SUFFIXES_BY_LANGUAGE[language]) and file.is_file():
            yield Document(file.as_posix(), file.read_bytes().decode(errors="replace"))


def iter_comment_spans(document):
    """Yield the span of each comment, with merged line comments split again."""
    for start, comment, _ in document.raw_comments:
        lines = re.finditer("(?s).+" if comment.startswith(("/*", "<!")) else r"\S.*", comment)
        yield from ((start + line.start(), start + line.end()) for line in lines)


def compare_symbols(language, document, counts):
    # Skip documentation, whose symbol is the next declaration, and scripts, whose blocks differ.
    starts = [c.start for c in document.comments if not c.text.startswith(("/**", "///"))]
    starts = starts[:: len(starts) // MAX_SYMBOLS_PER_FILE + 1]
    if starts and not document.path.endswith(".kts"):
        actual = document.language.find_enclosing_symbols(document.text, starts)
        for name, parsed in zip(
            actual, parse_enclosing_symbols(language, document.text, starts), strict=False
        ):
            counts["names equal" if name == parsed else "names that differ"] += 1


def main(language, *directories):
    for directory in directories:
        counts = Counter({"files": 0, "comments": 0, "files that differ": 0})
        files = list(iter_documents(language, directory))
        if language in SCRIPT_ORACLES:
            parsed = SCRIPT_ORACLES[language](files)
        else:
            parsed = ORACLES[language]([document.text for document in files])
        for document, expected in zip(files, parsed, strict=True):
            if expected is None:
                counts["refused by the parser"] += 1
                print(f"refused: {document.path}")
                continue
            if document.text.startswith("#!"):
                expected = [span for span in expected if span[0] > 0]
            actual = list(iter_comment_spans(document))
            counts.update(files=1, comments=len(actual))
            if actual != expected:
                counts["files that differ"] += 1
                first = min(set(actual) ^ set(expected))
                finder = "satdlint" if first in actual else "the parser"
                line = document.source.get_position(first[0])[0]
                print(f"only {finder} has the comment at {document.path}:{line}")
            elif language in NAMED_NODES:
                compare_symbols(language, document, counts)
        print(directory, ", ".join(f"{count:,} {category}" for category, count in counts.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
