"""What a change adds and pays off, from the source on both sides and with no repository."""

from satdlint.config import Settings
from satdlint.matching.changed_debt import find_added_and_removed_debts, find_changed_debt
from satdlint.pipeline.analyze import Analyzer
from satdlint.pipeline.model_loader import ModelLoader
from satdlint.syntax.document import Document

ANALYZER = Analyzer(Settings(), ModelLoader(Settings()))
HACK_COMMENT = "// This is an ugly hack, it is broken for negative input."
CATCH_BLOCK_TODO = "// TODO Auto-generated catch block"
METHOD_STUB_TODO = "// TODO Auto-generated method stub"


def get_added_and_removed_texts(before, after, analyzer=ANALYZER):
    """The texts that are added and paid off. Each side is one source, or sources by path."""
    before, after = (
        side if isinstance(side, dict) else {"A.java": side} for side in (before, after)
    )
    files = [
        find_changed_debt(
            analyzer, *(Document(path, side.get(path, "")) for side in (before, after))
        )
        for path in before | after
    ]
    sides = find_added_and_removed_debts(analyzer, list(filter(None, files)))
    return tuple([debt.text for debt in side] for side in sides)


def build_class_with_methods(name="A", **methods):
    body = "".join(
        f"    void {method}() {{\n" + "".join(f"        {line}\n" for line in lines) + "    }\n"
        for method, lines in methods.items()
    )
    return f"class {name} {{\n{body}}}\n"
