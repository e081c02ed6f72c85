import pytest

from satdlint.detection.classifiers.paper_model import tokenize_comment


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("// TODO: why?", "todo : why ?"),
        ("/**\n * One * two.\n **/", "one * two ."),
        ("// first // second", "first second"),
        ("/**/", ""),
        ("/// don't MAX_SIZE a/b", "don ' t max _ size a / b"),
        ("/* Método 2 */", "método 2"),
    ],
)
def test_tokenize_comment_keeps_punctuation_and_drops_delimiters(text, words):
    assert tokenize_comment(text) == words.split()
