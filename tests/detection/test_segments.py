import pytest

from satdlint.detection.segments import find_paragraph_spans


@pytest.mark.parametrize("separator", ["\n\n", "\n -----\n", "\n<li>", "<p>", "</li>\n"])
def test_find_paragraph_spans_splits_at_separator(separator):
    text = f"one\ntwo{separator}three"
    paragraphs = [text[start:end].strip() for start, end in find_paragraph_spans(text)]
    assert paragraphs == ["one\ntwo", "three"]
