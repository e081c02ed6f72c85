"""Times checks of a tree against similar tools. Exits 1 if a ratio exceeds its limit. Linux only.

python benchmarks/compare.py JDK_SOURCE_DIRECTORY [--only NAME] [--rounds N] [--satdlint PROGRAM]

satdlint is installed from this checkout into a fresh environment, as pre-commit would do it.
leasot must be on PATH. checkstyle and pmd are timed if they are there too.
"""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from git_helpers import init_repository, run_git
from timing import Command, compare_commands, measure_command

PROJECT_ROOT = Path(__file__).resolve().parent.parent
MAX_MEGABYTES = 250
COPY_COUNT = 10
CHECKSTYLE_RULES = """<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
  "https://checkstyle.org/dtds/configuration_1_3.dtd">
<module name="Checker">
  <property name="severity" value="warning"/><property name="haltOnException" value="false"/>
  <module name="TreeWalker"><module name="TodoComment"/></module>
</module>"""
PMD_RULE = "category/java/documentation.xml/CommentContent"
DEBT_ONLY = ("--ignore=fault-prone", "--no-deep", "--no-cache")


def create_repository(directory, root, files):
    for file in files:
        copy = directory / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    init_repository(directory)
    run_git(directory, "repack", "-ad")
    return directory


def insert_lines(file, lines):
    anchor = "\n        return "
    added = "".join(f"\n        {line}" for line in lines)
    text = file.read_text("utf-8")
    file.write_text(text.replace(anchor, added + anchor, 1), "utf-8")


def vary_whitespace(source, number):
    """Return `source` with some spaces replaced by tabs, to defeat satdlint's comment cache."""
    for bit, letter in enumerate((b"e", b"t", b"s", b"n")):
        if number >> bit & 1:
            source = source.replace(letter + b" ", letter + b"\t")
    return source


def install_satdlint(environment):
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin" / "pip", "install", "--quiet", PROJECT_ROOT], check=True)
    size = sum(file.lstat().st_blocks * 512 for file in environment.rglob("*"))
    print(f"Installed environment, pip included: {size / 1e6:.0f} MB")
    return environment / "bin" / "satdlint"


class Benchmark:
    def __init__(self, jdk, temporary_directory, rounds, satdlint):
        self.source, self.temporary_directory, self.rounds = (
            jdk / "java.base",
            temporary_directory,
            rounds,
        )
        self.satdlint = satdlint
        self.files = sorted(self.source.rglob("*.java"))
        self.base = create_repository(temporary_directory / "java.base", self.source, self.files)
        handwritten = [
            f for f in self.files if "CharacterData" not in f.name and "nio" not in f.parts
        ]
        handwritten.sort(key=lambda file: abs(file.stat().st_size - 110_000))
        self.large_files = [file.relative_to(self.source) for file in handwritten[:10]]
        self.edits = ([f"calls += {number};"] for number in itertools.count())
        self.failed_cases = []

    def build_check_command(self, *arguments, **options):
        return Command([self.satdlint, "check", *arguments], **options)

    def build_recheck_command(self, directory):
        files = itertools.cycle(self.large_files)
        return self.build_check_command(
            setup=lambda: insert_lines(directory / next(files), next(self.edits))
        )

    def print_row(self, name, usage, peer, limit):
        ratio = usage.seconds / peer.seconds
        if ratio > limit or usage.megabytes > MAX_MEGABYTES:
            self.failed_cases.append(name)
        cells = f"{usage.seconds:.3f} | {peer.seconds:.3f} | {ratio:.2f} | {limit}"
        print(f"| {name} | {cells} | {usage.megabytes:.0f} |", flush=True)

    def compare_with_leasot(self, files, rows, rounds):
        commands = {name: command for name, (command, _) in rows.items()}
        usages = compare_commands(
            {"leasot": Command(["leasot", "-x", *files]), **commands}, self.base, rounds
        )
        for name, (_, limit) in rows.items():
            self.print_row(name, usages[name], usages["leasot"], limit)

    def run_leasot(self):
        trees = {
            "java.base again after one edit": (self.build_recheck_command(self.base), 0.3),
            "java.base, debt only, `--no-deep`, no cache": (
                self.build_check_command(*DEBT_ONLY),
                1.0,
            ),
            "java.base, all defaults, no cache": (self.build_check_command("--no-cache"), 6),
        }
        print_heading("leasot")
        self.compare_with_leasot(["**/*.java"], trees, self.rounds)
        run_git(self.base, "reset", "--hard")

    def run_tenfold(self):
        large_directory = self.temporary_directory / "tenfold"
        for file, number in itertools.product(self.files, range(COPY_COUNT)):
            copy = large_directory / f"copy{number}" / file.relative_to(self.source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(vary_whitespace(file.read_bytes(), number))
        for step in (["init"], ["-c", "core.compression=0", "add", "."], ["commit", "-m", "All"]):
            run_git(large_directory, *step)
        shutil.rmtree(self.base / ".git" / "satdlint", ignore_errors=True)
        print_heading("One copy")
        for name, small_command, large_files in (
            (
                "debt only, `--no-deep`, no cache",
                self.build_check_command(*DEBT_ONLY),
                self.build_check_command(*DEBT_ONLY),
            ),
            ("all defaults, first run", self.build_check_command(), self.build_check_command()),
            (
                "again after one edit",
                self.build_recheck_command(self.base),
                self.build_recheck_command(large_directory / "copy0"),
            ),
        ):
            small_usage = measure_command(small_command, self.base)
            self.print_row(
                f"Ten times java.base, {name}",
                measure_command(large_files, large_directory),
                small_usage,
                COPY_COUNT,
            )
        run_git(self.base, "reset", "--hard")

    def run_parsers(self):
        rules = self.temporary_directory / "checkstyle.xml"
        rules.write_text(CHECKSTYLE_RULES)
        # conda-forge's PMD launcher has no shebang line.
        pmd = ["bash", "pmd", "check", "--no-progress", "-R", PMD_RULE, "-d", *self.large_files]
        peers = {
            "Checkstyle": Command(["checkstyle", "-c", rules, *self.large_files]),
            "PMD": Command(pmd, expected_statuses=(0, 4, 5)),
        }
        for name, peer in peers.items():
            if not shutil.which(name.lower()):
                print(f"\n{name} is not on PATH, so it is skipped.")
                continue
            command = self.build_check_command("--no-cache", *self.large_files)
            usages = compare_commands({name: peer, "satdlint": command}, self.base, self.rounds)
            print_heading(name)
            self.print_row(
                "Ten large files, all defaults, no cache", usages["satdlint"], usages[name], 1
            )


def print_heading(peer):
    print(f"\n| Work | Seconds | {peer} | Ratio | Limit | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")


def main():
    suites = ("leasot", "tenfold", "parsers")
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("jdk", type=Path, help="the JDK's src.zip, unpacked")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", action="append", choices=suites)
    parser.add_argument("--satdlint", type=Path, help="time this program, and install none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        temporary_directory = Path(directory)
        program = (
            options.satdlint.absolute()
            if options.satdlint
            else install_satdlint(temporary_directory / "venv")
        )
        benchmark = Benchmark(options.jdk.resolve(), temporary_directory, options.rounds, program)
        for suite in options.only or suites:
            getattr(benchmark, f"run_{suite}")()
    if benchmark.failed_cases:
        sys.exit(
            f"\nOver its limit, or over {MAX_MEGABYTES} MB: {'; '.join(benchmark.failed_cases)}"
        )


if __name__ == "__main__":
    main()
