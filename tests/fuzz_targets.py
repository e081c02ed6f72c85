"""Invariants for arbitrary input. test_fuzz.py runs each target on seeded mutations.

For a guided run: pip install atheris, then python tests/fuzz_targets.py TARGET -max_total_time=60
"""

import json
import os
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace

if __name__ == "__main__":
    import atheris

    atheris.instrument_imports(include=["satdlint"]).__enter__()

from satdlint.config import FORMATS, Settings, parse_settings
from satdlint.decoding import decode_text
from satdlint.detection.classifiers import load_classifier
from satdlint.detection.detector import DebtDetector
from satdlint.errors import SatdlintError
from satdlint.findings import CheckResult
from satdlint.formatters import format_result
from satdlint.git.changes import list_changed_files
from satdlint.git.files import list_committed_files, list_unignored_files
from satdlint.matching.entries import DebtEntry
from satdlint.matching.matcher import match_debts
from satdlint.model_file import ModelFile
from satdlint.pipeline.analyze import Analyzer
from satdlint.pipeline.model_loader import (
    DEBT_MODEL_FILE,
    RISK_MODEL_FILE,
    ModelLoader,
    get_model_path,
)
from satdlint.policy.baseline import Baseline
from satdlint.risk.changed_lines import find_changed_lines, find_changed_methods
from satdlint.risk.model import RiskModel
from satdlint.syntax.document import Document, UnreadableFileError

JAVA_SOURCE = (
    '/** Doc. This is a hack. {@code "x"} @todo y */ class A { void f() { // TODO(AB-1) by '
    '2027-03-01\n // ugly workaround satdlint: ignore\n g("\\u0022", \'\\\'\', """\n é """); } }'
)


MODELS = ModelLoader(Settings())
SAMPLE_DOCUMENT = Document("A.java", JAVA_SOURCE)


def get_findings(document, detector):
    return Analyzer(
        Settings(), SimpleNamespace(detector=detector, impact_model=MODELS.impact_model)
    ).find_debts(document)


def fuzz_source_file(path, data):
    """Check the invariants of `data` as the file `path`. Only non-text data may be rejected."""
    try:
        document = Document.from_bytes(path, data)
    except UnreadableFileError:
        return
    text, language = document.text, document.language
    assert document.is_generated in (True, False)
    assert_comments_and_code_agree(document)
    if language.supports_risk(path):
        MODELS.risk_model.find_riskiest_lines(
            text, language, find_changed_lines(JAVA_SOURCE, text, language), 3
        )
        find_changed_methods(JAVA_SOURCE, text, language)
    findings = get_findings(document, MODELS.detector)
    assert len({finding.fingerprint for finding in findings}) == len(findings)
    for finding in findings:
        assert (finding.line, finding.column) < (finding.end_line, finding.end_column)
        assert finding.end_column <= len(document.source.lines[finding.end_line - 1]) + 1
    for output_format in FORMATS:
        output = format_result(
            CheckResult(os.getcwd(), findings, {path: None}, [], {}), output_format
        )
        assert b"\x1b" not in output.encode() and "##[" not in output
    entries = list(map(DebtEntry.from_debt, findings))
    stored = Baseline.from_json(Baseline(entries).to_json(), "baseline")
    assert match_debts(stored.debt_entries, entries) == ([], [], [])


def assert_comments_and_code_agree(document):
    text, code = document.text, document.language.mask_non_code(document.text)
    assert len(code) == len(text)
    end = 0
    for comment in document.raw_comments:
        assert comment.start >= end and text.startswith(comment.text, comment.start)
        end = comment.start + len(comment.text)
        assert not code[comment.start : end].strip(' \t\f\n"')
        assert len(comment.body) == len(comment.text)
        assert len(document.language.mask_commented_code(comment.body)) == len(comment.text)


def fuzz_java(data):
    fuzz_source_file("A.java", data)


def fuzz_kotlin(data):
    fuzz_source_file("A.kt", data)


def fuzz_groovy(data):
    fuzz_source_file("A.groovy", data)


def fuzz_scala(data):
    fuzz_source_file("A.scala", data)


def fuzz_maven(data):
    fuzz_source_file("pom.xml", data)


def fuzz_typescript(data):
    fuzz_source_file("a.tsx", data)


def fuzz_python(data):
    fuzz_source_file("a.py", data)


def fuzz_shell(data):
    fuzz_source_file("a.sh", data)


def fuzz_sql(data):
    fuzz_source_file("a.sql", data)


def fuzz_yaml(data):
    fuzz_source_file("a.yml", data)


def fuzz_toml(data):
    fuzz_source_file("a.toml", data)


def fuzz_settings(data):
    with suppress(SatdlintError):
        parsed = Settings(**parse_settings(decode_text(data)))
        get_findings(
            SAMPLE_DOCUMENT,
            DebtDetector(load_classifier(load_bundled_model(DEBT_MODEL_FILE)), parsed.tags),
        )


def fuzz_baseline(data):
    """An accepted baseline can be matched, and survives a round trip unchanged."""
    try:
        stored = Baseline.from_json(decode_text(data), "baseline")
    except SatdlintError:
        return
    match_debts(
        stored.debt_entries,
        list(map(DebtEntry.from_debt, get_findings(SAMPLE_DOCUMENT, MODELS.detector))),
    )
    assert Baseline.from_json(stored.to_json(), "baseline").to_json() == stored.to_json()


@cache
def load_bundled_model(name):
    return ModelFile(Path(get_model_path(name, None)).read_bytes(), name)


@cache
def split_model_file(name):
    return Path(get_model_path(name, None)).read_bytes().split(b"\n", 2)[1:]


def replace_model_header(name, header):
    """Return the bundled model `name` with another `header` and a valid checksum."""
    payload = header + b"\n" + split_model_file(name)[1]
    return ModelFile(b"satdlint-model 2 %08x\n%s" % (zlib.crc32(payload), payload), name)


def fuzz_debt_model(data):
    with suppress(SatdlintError):
        get_findings(
            SAMPLE_DOCUMENT,
            DebtDetector(load_classifier(replace_model_header(DEBT_MODEL_FILE, data))),
        )


def fuzz_risk_model(data):
    with suppress(SatdlintError):
        model = RiskModel(replace_model_header(RISK_MODEL_FILE, data))
        json.dumps(model.score_file(model.compute_metrics(JAVA_SOURCE), None), allow_nan=False)


class FakeRepository:
    """A repository whose Git commands return `output`, since real Git is too slow to fuzz."""

    def __init__(self, *records):
        self.output = b"".join(record + b"\0" for record in records)

    def run_git(self, *arguments):
        return self.output


def fuzz_git_names(data):
    name = data.replace(b"\0", b"") + b".java"
    path, blob = os.fsdecode(name), b"a" * 40
    modes = b":100644 100644 %s %s " % (blob, blob)
    changes = list_changed_files(
        FakeRepository(modes + b"R90", b"x", name, modes + b"M", name), "HEAD", None
    )
    assert [(change.old_path, change.path) for change in changes] == [("x", path), (path, path)]
    assert list(
        list_committed_files(FakeRepository(b"100644 blob %s\t%s" % (blob, name)), "HEAD")
    ) == [path]
    for record in (b"? " + name, b"H 100644 %s 0\t%s" % (blob, name)):
        assert list_unignored_files(FakeRepository(record), ".") == ([path], [])


SEEDS = {
    fuzz_java: JAVA_SOURCE.encode()
    + b'\n// TODO a\n@Test @Disabled("a" + b) void t() { throw new NotImplementedException(); }',
    fuzz_kotlin: b"import kotlin.test.*\n/** a /* hack */ */ class A { @Ignore fun "
    b'`a\'`() = "${f("}") '
    b'/* TODO */}" + $$"""$${\'"\'}""" // TODO(kim)\n fun g() =\n  TODO("a") }',
    fuzz_groovy: b"#!a\nb { c '**/*', '''d''' =~ /e\\/${f /* TODO */}/ / $/g$$/$ }\n// FIXME\n"
    b'class A { @Ignore("""a""") def "b"() { throw new C(\'not implemented yet\') } }',
    fuzz_scala: b"import org.scalatest.{A => B}\nobject A:\n  /* a /* TODO */ */ def f "
    b"= ??? // hack\n"
    b'  "a" ignore { s"$"${\'{\' /* b */}" + s"""$$""" + <a b="c">{d}<!-- e --></a> }',
    fuzz_typescript: b"// TODO: split\nit.skip(`a ${b /* hack */}`, () => <p c='/'>{/[/]/}</p>)\n",
    fuzz_python: b"# TODO: split\n@unittest.skip(f'{a:#x}')\ndef test_a(): ...  # ugly hack\n",
    fuzz_shell: b'# TODO: split\na="$(cat <<EOF # ugly hack\n# b\nEOF\n)"\n',
    fuzz_sql: b"-- TODO: split\nSELECT 'a''b', $c$d$c$; /* ugly hack */\n",
    fuzz_yaml: b"# TODO: split\n- a: | # ugly hack\n    # b\n  c: ['d', {e: f}]\n",
    fuzz_toml: b"# TODO: split\na = '''b''' # ugly hack\n",
    fuzz_maven: b"<?xml?><!-- TODO\n ~ <a>b</a> --><project><a><b><id>c</id><![CDATA[<!--]]><d/>"
    b"<!-- This is a hack. satdlint: ignore --></b></a></project>",
    fuzz_settings: b'tags = ["A-B"]\nexclude = ["a/"]\nmin-confidence = '
    b'0.5\nticket-pattern = "T\\\\d"',
    fuzz_baseline: b'{"version": 1, "debt": [{"path": "A", "text": "", "tag": "T"}], '
    b'"fault_prone": []}',
    fuzz_debt_model: split_model_file(DEBT_MODEL_FILE)[0],
    fuzz_risk_model: split_model_file(RISK_MODEL_FILE)[0],
    fuzz_git_names: b"160000 a 0\tb/:100644 R\n",
}

if __name__ == "__main__":
    target = globals()[sys.argv[1]]
    with tempfile.TemporaryDirectory() as corpus:
        Path(corpus, "seed").write_bytes(SEEDS[target])
        atheris.Setup([sys.argv[0], *sys.argv[2:], corpus], target)
        atheris.Fuzz()
