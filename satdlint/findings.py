"""The records that pass from checking to formatting."""

import re
from collections.abc import Mapping, Sequence
lazy from hashlib import sha256

from satdlint.records import NamedTuple

FAULT_PRONE = "fault-prone"
DEBT_RULES = ("design-debt", "requirement-debt", "defect-debt", "test-debt", "documentation-debt")
RULES = (*DEBT_RULES, FAULT_PRONE)
IMPACTS = ("high", "medium", "low")
MIN_GATE_CONFIDENCE = 0.9
"""For disabled tests and stubs."""
MIN_COMMENT_GATE_CONFIDENCE = 0.99
"""For untagged comments. From here on, about 95% of held-out findings are clear debt."""
JAVA_SUBJECT, MIN_SDK_SUBJECT = "java", "minSdk"
NO_HISTORY_NOTE = (
    "this shallow or partial clone lacks the history that fault warnings need; clone in full and "
    "without a filter (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab), or run "
    "`git fetch --unshallow` in a shallow clone"
)
_MAX_SUBJECT_LENGTH = 100


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def normalize_text(text: str) -> str:
    """Return the case-folded words of `text`, separated by single spaces."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def parse_version(text: str) -> tuple[int, ...] | None:
    """Return the leading numbers: (4, 0) for `v4.0-SNAPSHOT`, and (4,) for `4.x`."""
    match = re.match(r"[vV]?([0-9]{1,9}(?:\.[0-9]{1,9})*+)(?![0-9])", text.strip())
    return tuple(map(int, match[1].split("."))) if match else None


def compute_fingerprint(path: str, normalized_text: str, occurrence: int) -> str:
    identity = f"{path}\0{normalized_text}\0{occurrence}".encode(errors="surrogatepass")
    return sha256(identity).hexdigest()[:32]


class ExcerptLine(NamedTuple):
    line_number: int
    text: str
    """The source line, or the part of a long one around the finding."""
    highlight_spans: Sequence[tuple[int, int]] = ()
    """The slices of `text` to underline."""


class Condition(NamedTuple):
    """An event that a debt waits for, with its current state."""

    kind: str
    """`version` or `ticket`."""
    subject: str | None
    """`java`, `minSdk`, a library or a ticket. None for the project's own version."""
    required: str
    actual: str | None = None
    status: str = "unknown"
    """`met`, `unmet` or `unknown`."""
    evidence: str = ""
    """The reason for `status`, as a clause: `pom.xml builds for Java 21`."""
    is_binding: bool = False
    """Whether the debt is overdue once the condition is met. False for one in prose."""
    operator: str = ">="
    """`>=` or `>`."""


class Debt(NamedTuple):
    """Lines and columns start at 1. Columns count code points, and `end_column` is exclusive."""

    rule: str
    path: str
    """Relative to the project root, with forward slashes."""
    line: int
    column: int
    end_line: int
    end_column: int
    symbol: str | None
    message: str
    text: str
    confidence: float
    evidence: Sequence[str]
    fingerprint: str
    tag: str | None = None
    ticket: str | None = None
    due_date: str | None = None
    owner: str | None = None
    milestone: str | None = None
    """The release that the debt waits for."""
    source: str = "comment"
    """`comment` or `code`."""
    level: str = "warning"
    """`error` when the finding fires a gate."""
    is_suppressed: bool = False
    offset: int = 0
    """The start offset in `SourceText.text`."""
    ticket_candidates: Sequence[str] = ()
    """Ambiguous keys such as `PAY-88`, which the commit subjects confirm or reject."""
    condition: Condition | None = None
    """Its status is `unknown` until `resolve_conditions` has run."""
    excerpt: Sequence[ExcerptLine] = ()
    impact: str = "medium"
    """One of `IMPACTS`."""
    impact_score: float = 0.0
    """From 0 to 1. Debt of a higher `impact` always has a higher score."""
    consequence: str | None = None
    """The clause of the admission that states what goes wrong. Only `high` debt has one."""

    @property
    def is_come_due(self) -> bool:
        return self.condition is not None and self.condition.status == "met"


class FixCommit(NamedTuple):
    """An earlier commit whose subject says that it fixed a fault."""

    commit: str
    date: str
    subject: str
    methods: Sequence[str] = ()
    """The queried methods that this commit changed."""
    rewritten_line_count: int | None = None
    """How many of the lines that it wrote the change deletes or alters. None without a change."""
    test: str | None = None
    """The path of a test that it added or extended."""

    @property
    def short_commit(self) -> str:
        return self.commit[:8]

    @property
    def label(self) -> str:
        ellipsis = "..." if len(self.subject) > _MAX_SUBJECT_LENGTH else ""
        return f"{self.short_commit} {self.date} {self.subject[:_MAX_SUBJECT_LENGTH]}{ellipsis}"


class CochangedTest(NamedTuple):
    """A test that changed in `cochange_count` of a file's last `commit_count` commits."""

    path: str
    cochange_count: int
    commit_count: int


class RiskWarning(NamedTuple):
    """A fault-prone file. Fields shared with `Debt` have the same meaning."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    symbol: str | None
    message: str
    confidence: float
    """The file's percentile rank, from 0 to 1."""
    evidence: Sequence[str]
    fingerprint: str
    excerpt: Sequence[ExcerptLine] = ()
    fixes: Sequence[FixCommit] = ()
    removed_lines: Sequence[ExcerptLine] = ()
    """The first fix's lines that the change deletes or alters, numbered as in the old version."""
    is_revert: bool = False
    level: str = "warning"
    is_suppressed: bool = False
    rule: str = FAULT_PRONE

    @property
    def rewrites_fix(self) -> bool:
        return any(fix.rewritten_line_count is not None for fix in self.fixes)


Finding = Debt | RiskWarning


class FileError(NamedTuple):
    """A file that could not be checked, with the cause."""

    path: str
    message: str


class SkippedFile(FileError):
    """An unreadable file that is no error. `message` is the reason that `skipped` lists."""


class CheckResult(NamedTuple):
    root: str
    debts: Sequence[Debt]
    file_risks: Mapping[str, float | None]
    """Every file checked, with its risk."""
    errors: Sequence[FileError]
    skip_reasons: Mapping[str, str]
    """The reason for each skipped file, by path."""
    risk_warnings: Sequence[RiskWarning] = ()
    is_change: bool = False
    """Whether a change was checked, and not whole files."""
    removed_debts: Sequence[Debt] = ()
    suppressed_findings: Sequence[Finding] = ()
    """In a change, only those that it adds or newly suppresses."""
    file_directives: Sequence[tuple[str, int]] = ()
    """The path and line of each `ignore-file` directive that a change adds."""
    baselined_count: int = 0
    stale_entry_count: int = 0
    """The number of baseline entries that match no finding."""
    fired_gates: Sequence[str] = ()
    low_confidence_count: int = 0
    """The number of debts that fire no gate only because of `MIN_GATE_CONFIDENCE`."""
    notes: Sequence[str] = ()
    """Messages that are printed even in quiet mode."""
    is_risk_without_history: bool = False
    come_due: Sequence[Debt] = ()
    """Existing debts whose condition the change meets. They fire no gate."""
    # `add_review_details` sets the remaining fields.
    nearby_debts: Sequence[Debt] = ()
    """Existing high-impact debts in the methods that the change edits."""
    line_urls: Mapping[tuple[str, int], str] = {}
    """By path and line."""
    base_line_urls: Mapping[tuple[str, int], str] = {}
    """Those of `removed_debts`, which are in the base."""
    commit_url_prefix: str = ""

    @property
    def suppressed_count(self) -> int:
        return len(self.suppressed_findings)

    @property
    def findings(self) -> list[Finding]:
        return sorted([*self.debts, *self.risk_warnings], key=lambda f: (f.path, f.line, f.column))
