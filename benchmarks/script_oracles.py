"""The comment spans that real parsers find in front-end, script and data files.

Each function returns a list of (start, end) for a `Document`, or None if the parser rejects it.
They need `node` with BABEL_HOME, `shfmt`, and the Python packages PyYAML and sqlglot.
"""

import io
import json
import re
import subprocess
import tokenize
import tomllib
from itertools import accumulate
from pathlib import Path
from unittest import mock

lazy import sqlglot
lazy import yaml

SQL_DIALECTS = {
    "mysql|maria": "mysql",
    "oracle": "oracle",
    "mssql|sqlserver": "tsql",
    "spark|hive": "spark",
    "": "postgres",
}


def find_spans_with_babel(documents):
    output = subprocess.check_output(
        ["node", Path(__file__).with_name("lexers") / "babel_comments.mjs"],
        input=json.dumps([(document.path, document.text) for document in documents]).encode(),
    )
    return [spans and list(map(tuple, spans)) for spans in json.loads(output)]


def find_spans_with_tokenize(document):
    line_starts = [0, 0, *accumulate(len(line) + 1 for line in document.text.split("\n"))]
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(document.text).readline))
    except tokenize.TokenError, SyntaxError:
        return None
    return [
        tuple(line_starts[line] + column for line, column in (token.start, token.end))
        for token in tokens
        if token.type == tokenize.COMMENT
    ]


def find_spans_with_shfmt(document):
    data = document.text.encode()
    command = ["shfmt", "--to-json", "--filename", Path(document.path).with_suffix(".bash")]
    result = subprocess.run(command, input=data, capture_output=True)
    if result.returncode:
        return None
    starts = set()

    def record_comment(node):
        if node.get("Hash"):
            starts.add(len(data[: node["Hash"]["Offset"]].decode()))
        return node

    json.loads(result.stdout, object_hook=record_comment)
    return [re.compile(".*").match(document.text, start).span() for start in sorted(starts)]


def find_spans_between_tokens(text, token_spans, comment_pattern):
    """Return the comments in the text that a tokenizer skipped."""
    spans, offset = [], 0
    for start, end in [*sorted(token_spans), (len(text), len(text))]:
        spans += [
            match.span() for match in re.compile(comment_pattern).finditer(text, offset, start)
        ]
        offset = max(offset, end)
    return spans


def find_spans_with_pyyaml(document):
    text = document.text
    try:
        tokens = list(yaml.scan(text))
    except yaml.YAMLError:
        return None
    token_spans = []
    for token in tokens:
        start, end = token.start_mark.index, token.end_mark.index
        # A block scalar's token includes its header line, which may have a comment.
        if getattr(token, "style", None) in ("|", ">"):
            start = re.compile(".*").match(text, start).end()
        token_spans.append((start, end))
    return find_spans_between_tokens(text, token_spans, "#.*")


def find_spans_with_sqlglot(document):
    dialect = next(
        name for key, name in SQL_DIALECTS.items() if re.search(key, document.path, re.I)
    )

    def iter_token_spans(start, end):
        """Also tokenize the dollar-quoted body of a function, as the database later does."""
        previous_text = ""
        for token in sqlglot.tokenize(document.text[start:end], dialect):
            token_start, token_end = start + token.start, start + token.end + 1
            if token.token_type.name == "HEREDOC_STRING" and previous_text in ("AS", "DO"):
                tag_length = (token_end - token_start - len(token.text)) // 2
                yield from iter_token_spans(token_start + tag_length, token_end - tag_length)
            # sqlglot makes a token of an optimizer hint, which is a comment in SQL's syntax.
            elif token.token_type.name != "HINT":
                yield token_start, token_end
            previous_text = token.text.upper()

    try:
        # By default, the rest of a statement such as `EXPLAIN` becomes one token.
        with mock.patch.object(sqlglot.Dialect[dialect].tokenizer_class, "COMMANDS", set()):
            token_spans = list(iter_token_spans(0, len(document.text)))
    except sqlglot.errors.TokenError:
        return None
    return find_spans_between_tokens(document.text, token_spans, r"(?:--|#).*|(?s:/\*.*?\*/)")


def find_spans_with_tomllib(document):
    spans = set()
    skip_comment = tomllib._parser.skip_comment

    def record_comment(text, start):
        end = skip_comment(text, start)
        if end > start:
            spans.add((start, end))
        return end

    try:
        with mock.patch.object(tomllib._parser, "skip_comment", record_comment):
            tomllib.loads(document.text)
    except tomllib.TOMLDecodeError:
        return None
    return sorted(spans)


SCRIPT_ORACLES = {
    "javascript": find_spans_with_babel,
    "typescript": find_spans_with_babel,
    "python": lambda documents: map(find_spans_with_tokenize, documents),
    "shell": lambda documents: map(find_spans_with_shfmt, documents),
    "sql": lambda documents: map(find_spans_with_sqlglot, documents),
    "yaml": lambda documents: map(find_spans_with_pyyaml, documents),
    "toml": lambda documents: map(find_spans_with_tomllib, documents),
}
