"""`satdlint explain`."""

import os
import re
import sys
from collections.abc import Iterator, Sequence

from satdlint.cli.options import CommandParser, add_analysis_options, get_settings_overrides
from satdlint.errors import EXIT_OK, SatdlintError
from satdlint.formatters.escaping import escape_for_logs
from satdlint.formatters.explanation import explain_history, explain_line, explain_risk
from satdlint.formatters.terminal import StyleFunction, get_style_function
from satdlint.pipeline.assess_risk import create_ranker
from satdlint.pipeline.check_tree import SKIP_REASON_NOT_SOURCE
from satdlint.pipeline.project import SKIP_REASON_GENERATED, Project, open_project
from satdlint.risk.changed_lines import map_lines_to_methods
from satdlint.risk.evidence import count_fixes_by_method, find_cochanged_test, find_recent_fixes
from satdlint.risk.ranker import RiskRanker
from satdlint.risk.warnings import is_main_code
from satdlint.syntax import is_source_file
from satdlint.syntax.document import Document, UnreadableFileError

_MAX_TOKENS = 10


def run_command(arguments: Sequence[str]) -> int:
    parser = CommandParser("explain", "Show why a comment, or a file's risk, scored as it did.")
    parser.add_argument("target", metavar="FILE[:LINE]", help="a comment's line, or a whole file")
    add_analysis_options(parser)
    options = parser.parse_arguments(arguments)
    file, line = options.target, None
    # A location copied from a warning has a column too.
    location = re.fullmatch(r"(.+?):(\d{1,9})(?::\d*){0,2}", file)
    if location and not os.path.lexists(file):
        file, line = location[1], int(location[2])
    project = open_project([file], get_settings_overrides(options) | {"ignore": ()})
    path = project.get_relative_path(file)
    skip_reason: str | None = SKIP_REASON_NOT_SOURCE
    if is_source_file(path):
        skip_reason = project.find_excluded_paths([path]).get(path)
    try:
        document = project.read_document(path)
    except UnreadableFileError as error:
        raise SatdlintError(f"{file}: {error}") from error
    style = get_style_function(sys.stdout)
    if line is None:
        lines = list(_explain_file(project, file, document, style))
    else:
        lines = list(explain_line(project, file, document, line, style))
    if reason := SKIP_REASON_GENERATED if document.is_generated else skip_reason:
        lines.append(f"Checks skip this file: it is {reason}.")
    print("\n".join(lines))
    return EXIT_OK


def _explain_file(
    project: Project, file: str, document: Document, style: StyleFunction
) -> Iterator[str]:
    if not (is_source_file(document.path) and document.language.supports_risk(document.path)):
        yield escape_for_logs(f"{file} has no risk: the risk model is not made for such files.")
        return
    models = project.models
    if (model := models.risk_model) is None:
        raise SatdlintError(": ".join(models.errors[0]))
    path, metrics = document.path, model.compute_metrics(document.text)
    ranker = create_ranker(project, model, project.resolve_head(), {path: metrics})
    risk = ranker.assess_file(path, metrics)
    tokens = model.find_top_tokens(document.text, _MAX_TOKENS)
    history_lines = _explain_file_history(project, ranker, document)
    contributions = model.compute_contributions(metrics, risk.history)
    yield from explain_risk(file, risk, contributions, tokens, history_lines, style)
    if document.language.is_test_file(path):
        yield "This file is a test, so it never gets the warning."
    elif not is_main_code(path):
        yield "This file holds no logic, so it never gets the warning."


def _explain_file_history(
    project: Project, ranker: RiskRanker, document: Document
) -> Iterator[str]:
    if (history := ranker.history) is None:
        return
    path, text = document.path, document.text
    fixes = find_recent_fixes(project, history, path, document)
    methods = map_lines_to_methods(text, document.language, range(1, text.count("\n") + 2))
    test = (
        find_cochanged_test(history, path, ranker.committed_paths) if is_main_code(path) else None
    )
    yield from explain_history(fixes, count_fixes_by_method(fixes, set(methods.values())), test)
