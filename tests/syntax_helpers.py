"""In a test's source, `/* in A.f */` states that the comment's enclosing symbol is `A.f`."""

import re

from satdlint.detection.quotations import mask_quotations
from satdlint.syntax.comment_styles import CODE_MASK
from satdlint.syntax.document import Document


def get_comment_texts(path, source):
    return [comment.text for comment in Document(path, source).comments]


def assert_enclosing_symbols(path, source):
    document = Document(path, source)
    names = document.language.find_enclosing_symbols(source, [c.start for c in document.comments])
    expected = [re.sub(r"^\W*in |\s*(\*/|-->)$", "", comment.text) for comment in document.comments]
    actual = [name or "nothing" for name in names]
    assert len(expected) > 3 and actual == expected, actual


def is_commented_code(path, line):
    return CODE_MASK in Document(path).language.mask_commented_code(mask_quotations(f"   {line}"))
