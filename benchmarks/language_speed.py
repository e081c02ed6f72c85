"""Measures each language's CPU time per byte relative to Java, and the cost of debt in code.

python benchmarks/language_speed.py DIRECTORY...
"""

import sys
import time
from pathlib import Path

from satdlint.config import Settings
from satdlint.pipeline.analyze import Analyzer
from satdlint.pipeline.model_loader import ModelLoader
from satdlint.syntax import SUFFIXES_BY_LANGUAGE, get_language_name, is_source_file
from satdlint.syntax.document import Document

ROUND_COUNT = 3


def scan_files(files):
    for path, text in files:
        Document(path, text).raw_comments  # noqa: B018


def analyze_files(files, with_code=True):
    # Use a new analyzer, since its detector caches the comments that it has classified.
    analyzer = Analyzer(Settings(), ModelLoader(Settings()))
    for path, text in files:
        document = Document(path, text)
        if not with_code:
            document.language = document.language._replace(throw_patterns=())
        if not document.is_generated:
            analyzer.find_debts(document)


STEPS = {
    "scan": scan_files,
    "comments": lambda files: analyze_files(files, False),
    "all": analyze_files,
}


def main(*directories):
    by_language = {name: [] for name in SUFFIXES_BY_LANGUAGE}
    for directory in directories:
        for file in sorted(Path(directory).rglob("*")):
            if is_source_file(path := file.relative_to(directory).as_posix()) and file.is_file():
                text = file.read_bytes().decode(errors="replace")
                by_language[get_language_name(path)].append((path, text))
    sizes = {name: sum(len(text) for _, text in files) for name, files in by_language.items()}
    best = {}
    for _ in range(ROUND_COUNT):
        for name in filter(sizes.get, sizes):
            for step, run_step in STEPS.items():
                started = time.process_time()
                run_step(by_language[name])
                cost = (time.process_time() - started) * 1e9 / sizes[name]
                best[name, step] = min(cost, best.get((name, step), cost))
    print("language   MB  scan ns/B (over Java)  all ns/B (over Java)  debt in code adds")
    for name in filter(sizes.get, sizes):
        scanning, total = best[name, "scan"], best[name, "all"]
        print(
            f"{name:8} {sizes[name] / 1e6:4.0f}"
            f" {scanning:8.1f} ({scanning / best['java', 'scan']:.2f})"
            f" {total:15.1f} ({total / best['java', 'all']:.2f})"
            f" {total / best[name, 'comments'] - 1:14.1%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
