"""The public fault corpora, with labels read from their authors' original files.

Eclipse's labels are by Zimmermann, Premraj and Zeller (2007). The Jira set's are by Yatish et al.
(2019), with lines by Wattanakriengkrai et al. (2020). The others are by Jureczko and Madeyski
(2010), and name classes, not files. `faults.csv` gives each version's source location.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path, PurePosixPath

from satdlint.syntax import SUFFIXES_BY_LANGUAGE
from satdlint.training.corpora.repositories import CorpusRepository, PinnedCommit, open_repository
from satdlint.training.corpora.sheet import parse_sheet
from satdlint.training.corpora.versions import THESIS_SET, LabelledVersion, VersionSource

SETS_BY_CORPUS = {"hirata": (THESIS_SET,), "faults": (THESIS_SET, "promise", "jira")}

_PROMISE = PinnedCommit("feiwww/PROMISE-backup", "1e8fd48cbd5275dd57409f3917de4c8ae9e15add")
_ECLIPSE = PinnedCommit("Derek-Jones/ESEUR-code-data", "1a49d102b38680531cb1d79ca131510b11b64e06")
_RNALYTICA = PinnedCommit("awsm-research/Rnalytica", "1931ca6537b00234b80e3d96f6c76c97524841f2")
_LINES = PinnedCommit(
    "awsm-research/line-level-defect-prediction", "17a0f1c23218df9350983cf1193bc433cedaefe7"
)
_LABEL_FILE_NAMES = {"xerces-1.4": "xerces-1.4.4"}
# Without these directories, Xalan's file counts match the thesis's Table 3.1.
_EXCLUDED_PREFIXES = {"xalan-2.4": ("compat_src/", "src/org/w3c/"), "xalan-2.5": ("compat_src/",)}
_MIN_MATCHING_LINE_RATIO = 0.9


def load_public_faults(corpus: str, repos_directory: Path) -> list[LabelledVersion]:
    manifest_text = resources.files(__package__).joinpath("faults.csv").read_text("utf-8")
    rows_by_version = defaultdict(list)
    commits = defaultdict(list)
    for _, row in parse_sheet(
        manifest_text, "faults.csv", ("project", "version", "repo", "commit")
    ):
        if row["set"] in SETS_BY_CORPUS[corpus]:
            rows_by_version[row["project"], row["version"]].append(row)
            commits[row["repo"]].append(row["commit"])
    # Pass all of a repository's commits, so that cloning fetches those on no branch.
    repositories = {
        name: open_repository(repos_directory, name, revisions)
        for name, revisions in commits.items()
    }
    return [_load_version(rows, repositories, repos_directory) for rows in rows_by_version.values()]


def match_files(labels: Mapping[str, int], paths: Iterable[str]) -> dict[str, int]:
    """Return the fault count by path, matching each key of `labels` as a suffix of `paths`.

    The shortest matching path is used: the main source tree, not a proposal or a copy. A label
    without a file, such as an inner or a generated class, is dropped.
    """
    by_name = defaultdict(list)
    for path in sorted(paths, key=lambda path: (len(path), path)):
        by_name[PurePosixPath(path).name].append(path)
    bug_counts = {}
    for suffix, count in labels.items():
        candidates = by_name[PurePosixPath(suffix).name]
        if match := next((path for path in candidates if f"/{path}".endswith(suffix)), None):
            bug_counts[match] = count
    return bug_counts


def _load_version(
    rows: list[dict[str, str]], repositories: Mapping[str, CorpusRepository], repos_directory: Path
) -> LabelledVersion:
    version = LabelledVersion(rows[0]["project"], rows[0]["version"], rows[0]["set"], (), {})
    excluded_prefixes = _EXCLUDED_PREFIXES.get(version.name, ())
    sources = [_list_java_files(row, repositories[row["repo"]], excluded_prefixes) for row in rows]
    paths = {path for version_source in sources for path in version_source.paths}
    if version.dataset == "jira":
        file = f"inst/extdata/jira/{version.name}.csv"
        labels = _read_columns(repos_directory, _RNALYTICA, file, "file", "realbugcount")
        bug_counts = {path: int(count) for path, count in labels if path in paths}
    else:
        bug_counts = match_files(_read_labels_by_suffix(version, repos_directory), paths)
    labelled = (
        version_source._replace(paths=tuple(sorted(bug_counts.keys() & version_source.paths)))
        for version_source in sources
    )
    version = version._replace(sources=tuple(labelled), bug_counts=dict(sorted(bug_counts.items())))
    return _add_line_labels(version, repos_directory) if version.dataset == "jira" else version


def _list_java_files(
    row: dict[str, str], repository: CorpusRepository, excluded_prefixes: tuple[str, ...]
) -> VersionSource:
    def is_included(path: str) -> bool:
        return path.endswith(SUFFIXES_BY_LANGUAGE["java"]) and not path.startswith(
            excluded_prefixes
        )

    commit, archive, prefix = row["commit"], row["archive"], row["prefix"]
    paths = repository.list_paths(commit, archive, is_included)
    return VersionSource(
        repository, commit, archive, prefix, tuple(prefix + path for path in paths)
    )


def _read_labels_by_suffix(version: LabelledVersion, repos_directory: Path) -> dict[str, int]:
    """Return the fault counts of `version` by path suffix."""
    if version.project == "eclipse":
        file = f"faults/eclipse/eclipse-metrics-files-{version.version}.csv.xz"
        return {
            path: int(count_text)
            for path, count_text in _read_columns(
                repos_directory, _ECLIPSE, file, "filename", "post"
            )
        }
    name = _LABEL_FILE_NAMES.get(version.name, version.name)
    origin, file = _PROMISE, f"bug-data/{version.project}/{name}.csv"
    if version.project == "ivy":
        origin, file = _RNALYTICA, f"inst/extdata/terapromise/ck/{name}.csv"
    classes = _read_columns(repos_directory, origin, file, "name", "bug")
    [suffix] = SUFFIXES_BY_LANGUAGE["java"]
    return {f"/{name.replace('.', '/')}{suffix}": int(count) for name, count in classes}


def _add_line_labels(version: LabelledVersion, repos_directory: Path) -> LabelledVersion:
    """Return `version` with the line labels whose quoted text matches the source.

    A file's labels are dropped unless more than `_MIN_MATCHING_LINE_RATIO` of them match.
    """
    file = f"Dataset/Line-level/{version.name}_defective_lines_dataset.csv"
    labelled_lines = defaultdict(list)
    for path, number, text in _read_columns(
        repos_directory, _LINES, file, "file", "line_number", "src"
    ):
        if path in version.bug_counts:
            labelled_lines[path].append((int(number), text))
    [version_source] = version.sources
    faulty_lines = {}
    for path, source, _ in version._replace(
        sources=(version_source._replace(paths=tuple(labelled_lines)),)
    ).read_files():
        lines = dict(enumerate(source.split("\n"), 1))
        matching = [
            n for n, text in labelled_lines[path] if lines.get(n, "").split() == text.split()
        ]
        if len(matching) > _MIN_MATCHING_LINE_RATIO * len(labelled_lines[path]):
            faulty_lines[path] = tuple(sorted(set(matching)))
    return version._replace(faulty_lines=faulty_lines)


def _read_columns(
    repos_directory: Path, origin: PinnedCommit, file: str, *columns: str
) -> list[list[str]]:
    # Ivy's files have two columns called `name`: the project's, and then the class's.
    text = origin.read_text(repos_directory, file).replace(
        "name,version,name,", "project,version,name,", 1
    )
    return [[row[column] for column in columns] for _, row in parse_sheet(text, file, columns)]
