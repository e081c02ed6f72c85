import random
import string

import pytest

from satdlint.detection.classifiers.wordpiece import (
    CLS_TOKEN_ID,
    MAX_TOKENS,
    SEP_TOKEN_ID,
    WordPieceTokenizer,
)

FRAGMENTS = [
    *[
        "This",
        "workaround",
        "isn't",
        "thread-safe",
        "getFooBarBaz()",
        "x86_64",
        "kludgy",
        "3.14",
        "a.b.C#d",
    ],
    *string.punctuation,
    *"  \t\n\r\f\x00\x1c\x7f\x85\xa0\u200b\u2028\ufffd",
    *["café", "naïve", "İ", "ß", "Σ", "汉字", "かな", "한글", "—", "“", "…", "€", "½", "😀", "é"],
    "z" * 100,
]


@pytest.fixture(scope="module")
def vocabulary(deep_model):
    return deep_model.read_strings("vocabulary")


def test_tokenize_words_matches_tokenizers_package(vocabulary):
    tokenizers = pytest.importorskip("tokenizers", reason="needs the `test` extra")
    token_ids = {subword: index for index, subword in enumerate(vocabulary)}
    bert = tokenizers.Tokenizer(
        tokenizers.models.WordPiece(token_ids, max_input_chars_per_word=100)
    )
    bert.normalizer = tokenizers.normalizers.BertNormalizer()
    bert.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    reference = bert.compile()
    tokenizer, rng = WordPieceTokenizer(vocabulary), random.Random(0)
    for _ in range(3000):
        text = "".join(fragment + rng.choice(["", " "]) for fragment in rng.choices(FRAGMENTS, k=8))
        subwords = [subword for word in tokenizer.tokenize_words(text) for subword in word]
        assert subwords == reference.encode(text, add_special_tokens=False).ids, repr(text)


def test_encode_text_truncates_long_word_and_collapses_quotation(vocabulary):
    tokens = WordPieceTokenizer(vocabulary).encode_text("Ugly \0\0\0\0 in getFooBarBazQux")
    subwords = ["[CLS]", "ugly", '"', "in", "get", "##fo", "##ob", "[SEP]"]
    assert [vocabulary[token] for token in tokens] == subwords


def test_encode_with_offsets_returns_word_starts(vocabulary):
    _, offsets = WordPieceTokenizer(vocabulary).encode_with_offsets("Naïve \0\0 kludge, İ")
    assert sorted(set(offsets)) == [0, 6, 9, 15, 17]


@pytest.mark.parametrize("text", ["", "word " * 100_000, "x" * 1_000_000, "\ud800"], ids=len)
def test_encode_text_returns_at_most_max_tokens_between_special_tokens(vocabulary, text):
    tokens = WordPieceTokenizer(vocabulary).encode_text(text)
    assert (tokens[0], tokens[-1], len(tokens) <= MAX_TOKENS) == (CLS_TOKEN_ID, SEP_TOKEN_ID, True)
