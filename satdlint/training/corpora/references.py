"""Labels on third-party comments, stored as `repo,commit,path,line,label` without the text."""

import lzma
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from satdlint.detection.segments import CommentSegment, split_segments
from satdlint.detection.tags import TagFinder
from satdlint.errors import SatdlintError
from satdlint.syntax.base import Comment
from satdlint.syntax.comment_styles import format_block_comment
from satdlint.syntax.document import Document
from satdlint.training.corpora.comments import (
    LabelledComment,
    parse_label,
    read_comments,
    select_labelled_rows,
)
from satdlint.training.corpora.repositories import open_repository
from satdlint.training.corpora.sheet import (
    has_columns,
    parse_sheet,
    read_sheet,
    require_whole_number,
)

MODERN_CORPUS = "modern"
"""The `--corpus` name of satdlint's own training labels."""
MODERN_LABELS_PATH = Path(__file__).with_name("modern.csv.xz")
MODERN_TEST_PATH = Path(__file__).with_name("modern_test.csv.xz")

# Pseudo-project names, which record how a row was labelled.
LINE_LABEL_PREFIX = "lines of "
SYNTHETIC_PROJECT = "written examples"
UNLABELLED_PROJECT = "unlabelled Javadoc"

_COLUMNS = ("repo", "commit", "path", "line", "label")
_TAG_FINDER = TagFinder()


class LabelReference(NamedTuple):
    """A label for the segment at `column`, or else for the segments that start on `line`."""

    repo: str
    commit: str
    path: str
    line: int
    label: str
    location: str
    """The file and line of the label's row, for error messages."""
    column: int | None = None
    sample: str = ""
    """In the test set, the name of the sample that the comment was drawn for."""
    weight: float = 1.0
    """In the test set, the number of comments that this one represents."""


def is_reference_sheet(source: str) -> bool:
    return has_columns(source, _COLUMNS)


def read_references(source: str | Path) -> list[LabelReference]:
    if source in (MODERN_LABELS_PATH, MODERN_TEST_PATH):
        rows = parse_sheet(
            lzma.decompress(Path(source).read_bytes()).decode(), MODERN_CORPUS, _COLUMNS
        )
    else:
        rows = select_labelled_rows(read_sheet(source, _COLUMNS), "label", str(source))
    references = []
    for number, row in rows:
        location = f"{source}:{number}"
        reference = LabelReference(
            row["repo"],
            row["commit"],
            row["path"],
            require_whole_number(row, "line", location),
            parse_label(row["label"], location),
            location,
            require_whole_number(row, "column", location) if row.get("column") else None,
        )
        if source == MODERN_TEST_PATH:
            reference = reference._replace(sample=row["sample"], weight=float(row["weight"]))
        references.append(reference)
    if not references:
        raise SatdlintError(f"{source} has a header but no labels")
    return references


def load_references(source: str, repos_directory: Path) -> list[LabelledComment]:
    """Return each labelled segment as a separate comment.

    `modern` also includes synthetic examples, and one unlabelled documentation comment from each
    labelled file. Those are almost never debt, and get the label `none`.
    """
    is_modern = source == MODERN_CORPUS
    comments = []
    for document, matches in resolve_references(
        read_references(MODERN_LABELS_PATH if is_modern else source), repos_directory
    ):
        for reference, comment in matches:
            text = " ".join(
                segment.text for segment in _find_segments(document, comment, reference)
            )
            comment_text = format_block_comment(text, comment.is_documentation)
            comments.append(
                LabelledComment(LINE_LABEL_PREFIX + reference.repo, reference.label, comment_text)
            )
        labelled = {comment for _, comment in matches}
        unlabelled = [candidate for candidate in document.comments if candidate.is_documentation]
        if is_modern and (
            unlabelled := [candidate for candidate in unlabelled if candidate not in labelled]
        ):
            comment_text = format_block_comment(
                unlabelled[len(unlabelled) // 2].body, is_documentation=True
            )
            comments.append(LabelledComment(UNLABELLED_PROJECT, "none", comment_text))
    if is_modern:
        synthetic = read_comments(str(Path(__file__).with_name("examples.csv")))
        comments += [comment._replace(project=SYNTHETIC_PROJECT) for comment in synthetic]
    return comments


def resolve_references(
    references: Sequence[LabelReference], repos_directory: Path
) -> Iterator[tuple[Document, list[tuple[LabelReference, Comment]]]]:
    """Yield each labelled file's document, and its references paired with their comments."""
    commits: dict[tuple[str, str], dict[str, list[LabelReference]]] = defaultdict(dict)
    for reference in references:
        commits[reference.repo, reference.commit].setdefault(reference.path, []).append(reference)
    repositories = {
        (name, commit): open_repository(repos_directory, name, [commit]) for name, commit in commits
    }
    for (name, commit), files in commits.items():
        for path, content in repositories[name, commit].read_files(commit, files):
            document = Document.from_bytes(path, content)
            starts = [document.source.get_position(comment.start) for comment in document.comments]
            yield (
                document,
                [(label, _find_comment(document, starts, label)) for label in files[path]],
            )


def _find_comment(
    document: Document, starts: Sequence[tuple[int, int]], reference: LabelReference
) -> Comment:
    position = (reference.line, reference.column or len(document.text))
    if not (count := bisect_right(starts, position)):
        raise _create_missing_comment_error(reference)
    return document.comments[count - 1]


def _find_segments(
    document: Document, comment: Comment, reference: LabelReference
) -> list[CommentSegment]:
    def is_referenced(segment: CommentSegment) -> bool:
        start = document.source.get_position(comment.start + segment.start)
        if reference.column is None:
            return start[0] == reference.line
        end = document.source.get_position(comment.start + segment.end)
        return start <= (reference.line, reference.column) < end

    if segments := list(filter(is_referenced, split_segments(comment, _TAG_FINDER))):
        return segments
    raise _create_missing_comment_error(reference)


def _create_missing_comment_error(reference: LabelReference) -> SatdlintError:
    return SatdlintError(
        f"{reference.location}: no sentence of a comment starts on line {reference.line} "
        f"of {reference.path}"
    )
