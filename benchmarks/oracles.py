"""Comment spans from real parsers: a list of (start, end) per text, or None on a parse error.

Kotlin and Groovy are read by their compilers' own lexers, which need `java` and the directories
that KOTLIN_HOME and GROOVY_HOME name.
"""

import os
import re
import subprocess
from importlib import import_module
from pathlib import Path
from xml.parsers import expat

import tree_sitter

NAMED_NODES = {
    "java": r"(class|interface|enum|record|annotation_type|method|constructor)_declaration",
    "kotlin": r"(class|object|function)_declaration|companion_object",
    "scala": r"(class|object|trait|enum|given|function)_definition|package_object",
}


def parse_enclosing_symbols(language, text, offsets):
    """Yield tree-sitter's enclosing symbol for each of `offsets`, or nothing on a parse error."""
    grammar = tree_sitter.Language(import_module(f"tree_sitter_{language}").language())
    root = tree_sitter.Parser(grammar).parse(text.encode("utf-8", "replace")).root_node
    for offset in () if root.has_error else offsets:
        byte_offset = len(text[:offset].encode("utf-8", "replace"))
        node, names = root.descendant_for_byte_range(byte_offset, byte_offset + 1), []
        column = node.start_point.column
        while (node := node.parent) is not None:
            # The Scala grammar attaches comments after an indented body to that body.
            if language == "scala" and column <= node.start_point.column:
                continue
            name = node.child_by_field_name("name")
            if name and re.fullmatch(NAMED_NODES[language], node.type):
                # A Java symbol's scope starts at its body, and the others' at the name.
                opening = node.child_by_field_name("body") if language == "java" else name
                if opening and opening.start_byte < byte_offset:
                    names.append(name.text.decode().strip("`"))
        yield ".".join(reversed(names)) or None


def find_spans_with_tree_sitter(grammar, query, texts):
    language = tree_sitter.Language(import_module(grammar).language())
    comments = tree_sitter.Query(language, f"{query} @comment")
    for text in texts:
        data = text.encode("utf-8", "replace")
        root = tree_sitter.Parser(language).parse(data).root_node
        nodes = tree_sitter.QueryCursor(comments).captures(root).get("comment", [])
        spans = []
        for start, end in sorted(node.byte_range for node in nodes):
            if not spans or start >= spans[-1][1]:
                spans.append((start, end))
        yield to_character_spans(data, spans)


def to_character_spans(data, spans):
    if data.isascii():
        return spans
    return [tuple(len(data[:offset].decode()) for offset in span) for span in spans]


def find_spans_with_lexer(program, home_variable, texts):
    source = Path(__file__).with_name("lexers") / program
    output = subprocess.run(
        ["java", "-cp", f"{os.environ[home_variable]}/lib/*", source],
        input="\0".join(text.replace("\0", " ") for text in texts).encode("utf-8", "replace"),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    for line in output.splitlines():
        if line.endswith(b"error"):
            yield None
        else:
            offsets = list(map(int, line.split()))
            yield list(zip(offsets[::2], offsets[1::2], strict=True))


def find_spans_with_expat(text):
    data = text.encode("utf-8", "replace")
    parser = expat.ParserCreate("utf-8")
    spans = []

    def record_comment(comment):
        start = parser.CurrentByteIndex
        spans.append((start, start + len(f"<!--{comment}-->".encode())))

    parser.CommentHandler = record_comment
    try:
        parser.Parse(data, True)
    except expat.ExpatError:
        return None
    return to_character_spans(data, spans)


ORACLES = {
    "java": lambda texts: find_spans_with_tree_sitter(
        "tree_sitter_java", "[(line_comment) (block_comment)]", texts
    ),
    "kotlin": lambda texts: find_spans_with_lexer("KotlinComments.java", "KOTLIN_HOME", texts),
    "groovy": lambda texts: find_spans_with_lexer("GroovyComments.java", "GROOVY_HOME", texts),
    "scala": lambda texts: find_spans_with_tree_sitter(
        "tree_sitter_scala", "[(comment) (block_comment)]", texts
    ),
    "maven": lambda texts: map(find_spans_with_expat, texts),
}
