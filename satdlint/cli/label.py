"""`satdlint label`."""

import os
import shlex
from collections.abc import Sequence

from satdlint.atomic_write import write_file_atomically
from satdlint.cli.options import (
    CommandParser,
    add_analysis_options,
    get_settings_overrides,
    require_existing_paths,
    validate_output_path,
)
from satdlint.errors import EXIT_ERROR, EXIT_OK, SatdlintError
from satdlint.formatters.terminal import print_stderr
from satdlint.pipeline.project import open_project
from satdlint.training.corpora.comments import read_comments
from satdlint.training.corpora.impact_sheets import has_only_impact_labels, read_corrections
from satdlint.training.labelling.label_sheet import is_unlabelled_sheet, render_sheet
from satdlint.training.labelling.selection import select_sentences
from satdlint.training.labelling.sentences import find_sentences


def run_command(arguments: Sequence[str]) -> int:
    parser = CommandParser("label", "Write the comments most worth labelling, for `train --adapt`.")
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files and folders (.)")
    add(
        "--output",
        required=True,
        type=validate_output_path,
        metavar="FILE",
        help="the CSV file to write",
    )
    add("--count", type=int, default=200, metavar="N", help="how many rows (200)")
    add(
        "--labelled",
        action="append",
        default=[],
        metavar="FILE",
        help="leave out the comments that are labelled there",
    )
    add_analysis_options(parser)
    options = parser.parse_arguments(arguments)
    if options.count < 1:
        parser.error("--count must be 1 or more")
    require_existing_paths(options.paths)
    _require_unlabelled_output(options.output)
    labelled = [*_read_labelled_texts(file) for file in options.labelled]
    project = open_project(options.paths, get_settings_overrides(options))

    sentences, errors = find_sentences(project, options.paths or ["."])
    for error in errors:
        print_stderr(f"error: {': '.join(error)}")
    selected = select_sentences(sentences, options.count, labelled)
    if not selected:
        raise SatdlintError("found no comment to label: all are labelled or skipped")
    _require_unlabelled_output(options.output)  # Labels may have been saved during the analysis.
    write_file_atomically(options.output, render_sheet(selected))
    print_stderr(f"wrote {options.output}: {len(selected):,} of {len(sentences):,} sentences")
    print_stderr("fill in the column `label` from the top, with debt, none or unclear")
    print_stderr("where `impact_guess` is wrong, fill in `impact` with high, medium or low")
    corpus_flags = (f"--corpus {shlex.quote(file)}" for file in [*options.labelled, options.output])
    print_stderr(f"then run: satdlint train {' '.join(corpus_flags)} --adapt --output models")
    return EXIT_ERROR if errors else EXIT_OK


def _read_labelled_texts(path: str) -> list[str]:
    comments = [] if has_only_impact_labels(path) else read_comments(path)
    corrections = read_corrections(path)
    return [*(each.text for each in comments), *(each.input.text for each in corrections)]


def _require_unlabelled_output(path: str) -> None:
    if os.path.isfile(path) and os.path.getsize(path) and not is_unlabelled_sheet(path):
        raise SatdlintError(
            f"will not write over {path}, which may hold someone's labels; give another name, "
            f"and add --labelled {path} to get other comments"
        )
