"""Loads the public datasets of labelled comments from their authors' repositories."""

import json
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from pathlib import Path

from satdlint.decoding import decode_text
from satdlint.training.corpora.comments import LabelledComment, parse_comments, parse_label
from satdlint.training.corpora.repositories import PinnedCommit
from satdlint.training.corpora.sheet import parse_sheet

_MALDONADO = PinnedCommit("maldonado/tse.satd.data", "1c6842f27be1739cd54eff38fdfbc10ea98e091e")
_CORRECTIONS = PinnedCommit("ai-se/Jitterbug", "1bcc40d84d9bfa3f0a8957f8c58dbdf69bf433e0")
_GUO = PinnedCommit("Naplues/MAT", "42481f055c442df1d2bb8f4a3991ff0c9fc31c08")
_TESORO = PinnedCommit("NamCyan/tesoro", "7da04fab44bd8805acdbe90634455628793c9138")

MALDONADO_PROJECTS = (
    "apache-ant-1.7.0",
    "apache-jmeter-2.10",
    "argouml",
    "columba-1.4-src",
    "emf-2.4.1",
    "hibernate-distribution-3.3.2.GA",
    "jEdit-4.2",
    "jfreechart-1.0.19",
    "jruby-1.4.0",
    "sql12",
)
"""As the dataset names them. `sql12` is SQuirreL."""

# Guo's other projects duplicate Maldonado's, or are held out for independent evaluation.
_GUO_PROJECTS = ("Gradle", "Groovy", "Hive", "Poi", "SpringFramework", "Tomcat")


def load_maldonado(repos_directory: Path) -> list[LabelledComment]:
    """Load the ten projects of Maldonado, Shihab and Tsantalis (2017)."""
    archive, member = "dataset/technical_debt_dataset.zip", "technical_debt_dataset.csv"
    members = _MALDONADO.open_repository(repos_directory).read_archive(
        _MALDONADO.commit, archive, member.__eq__
    )
    return parse_comments(decode_text(members[member]), "maldonado")


def load_guo(repos_directory: Path) -> list[LabelledComment]:
    """Load six projects of Guo et al. (2021), whose debt labels have no type."""
    comments = []
    for project in _GUO_PROJECTS:
        texts = (
            _GUO.read_text(repos_directory, f"dataset/data--{project}.txt")
            .removesuffix("\n")
            .split("\n")
        )
        labels = _GUO.read_text(repos_directory, f"dataset/label--{project}.txt").split()
        comments += [
            LabelledComment(project, "debt" if label == "positive" else "none", text.strip())
            for label, text in zip(labels, texts, strict=True)
        ]
    return comments


def load_tesoro(repos_directory: Path) -> list[LabelledComment]:
    """Load two thirds of the comments of Le Hai et al. (2024); the rest are held out."""
    lines = _TESORO.read_text(repos_directory, "data/tesoro_as_extra_data.json").splitlines()
    return [
        LabelledComment(
            "tesoro", parse_label(row["classification"], "tesoro"), row["comment"].strip()
        )
        for row in map(json.loads, lines)
        if zlib.crc32(row["comment"].encode()) % 3
    ]


def apply_label_corrections(
    comments: Sequence[LabelledComment], repos_directory: Path
) -> list[LabelledComment]:
    """Return `comments`, with `debt` where Yu et al. (2020) corrected Maldonado's `none`.

    They made no other kind of correction. Comments of other projects are unchanged.
    """
    # A text can occur twice in a project and be corrected once, so rows are matched in order.
    corrections: dict[tuple[str, str], deque[bool]] = defaultdict(deque)
    files = _CORRECTIONS.open_repository(repos_directory).list_blobs(_CORRECTIONS.commit)
    for project in dict.fromkeys(comment.project for comment in comments):
        if (path := f"new_data/corrected/{project}.csv") in files:
            text = _CORRECTIONS.read_text(repos_directory, path)
            for line, row in parse_sheet(text, path, ("classification", "abstract", "label")):
                if parse_label(row["classification"], f"{path}:{line}") == "none":
                    corrections[project, _remove_whitespace(row["abstract"])].append(
                        row["label"] == "yes"
                    )

    def apply_correction(comment: LabelledComment) -> LabelledComment:
        queue = corrections.get((comment.project, _remove_whitespace(comment.text)))
        is_debt = comment.label == "none" and queue and queue.popleft()
        return comment._replace(label="debt") if is_debt else comment

    return list(map(apply_correction, comments))


def _remove_whitespace(text: str) -> str:
    return "".join(text.split())


PUBLIC_COMMENT_LOADERS: dict[str, Callable[[Path], list[LabelledComment]]] = {
    "maldonado": load_maldonado,
    "maldonado-corrected": lambda repos_directory: apply_label_corrections(
        load_maldonado(repos_directory), repos_directory
    ),
    "guo": load_guo,
    "tesoro": load_tesoro,
}
"""Loaders by `--corpus` name. Each takes the directory of repositories."""
