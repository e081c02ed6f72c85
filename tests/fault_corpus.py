"""A tiny fault corpus in real repositories. Faulty files use locks; file size is random."""

import random

from helpers import Repo

FILE_COUNT = 12
FAULTY_FILE_COUNT = 4


def build_java_file(name, faulty, rng):
    calls = ["log.info(1);", "items.add('x');", 'print("a b");', "count += 2;", "flush();"]
    body = rng.choices(calls, k=rng.randint(1, 12))
    if faulty:
        body += ["synchronized (lock) { lock.wait(); } // racy retry", "/* fragile hack */"]
    statements = "\n".join(body)
    summary = "Not thread safe" if faulty else "Plain value"
    return f"/** {summary}. */\nclass {name} {{\nvoid run() {{\n{statements}\n}}\n}}\n"


def create_fault_corpus(directory, projects):
    """Create `projects`, a map of name to versions. Return the manifest and the --repos path."""
    rng = random.Random(0)
    (directory / "labels").mkdir(parents=True)
    rows = ["project,version,repo,commit"]
    for number, (project, versions) in enumerate(projects.items()):
        repo = Repo.create_empty(directory / "repos" / "example" / f"r{number}")
        for version in versions:
            faulty = rng.sample(range(FILE_COUNT), FAULTY_FILE_COUNT)
            bug_counts = {f"C{index}": int(index in faulty) for index in range(FILE_COUNT)}
            files = {
                f"src/{name}.java": build_java_file(name, bug_counts[name], rng)
                for name in bug_counts
            }
            rows.append(f"{project},{version},example/r{number},{repo.commit_all(version, files)}")
            labels = "".join(f"src/{name}.java,{count}\n" for name, count in bug_counts.items())
            (directory / "labels" / f"{project}-{version}.csv").write_text(f"path,bugs\n{labels}")
    (directory / "manifest.csv").write_text("\n".join(rows) + "\n")
    return directory / "manifest.csv", directory / "repos"
