"""BERT's uncased WordPiece tokenizer."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

from satdlint.detection.quotations import QUOTATION_MASK

SPECIAL_TOKENS = ("[UNK]", "[CLS]", "[SEP]")
"""Every vocabulary starts with these."""
UNKNOWN_TOKEN_ID, CLS_TOKEN_ID, SEP_TOKEN_ID = range(len(SPECIAL_TOKENS))
MAX_TOKENS = 64

# The rest of a long identifier costs time and carries no information about debt.
_MAX_TOKENS_PER_WORD = 3
_MAX_WORD_LENGTH = 100
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~]+|\S")
_WORD_OR_QUOTATION = re.compile(rf"[^\s{QUOTATION_MASK}!-/:-@\[-`{{-~]+|{QUOTATION_MASK}+|\S")
_IDEOGRAPHS = ("CJK UNIFIED IDEOGRAPH", "CJK COMPATIBILITY IDEOGRAPH")


class WordPieceTokenizer:
    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._token_ids = {token: index for index, token in enumerate(vocabulary)}

    def encode_text(self, text: str) -> list[int]:
        """Return the first subword tokens of the first words, between `[CLS]` and `[SEP]`."""
        return self.encode_with_offsets(text)[0]

    def encode_with_offsets(self, text: str) -> tuple[list[int], list[int]]:
        """Return `encode_text(text)`, and the word offset of each token but `[CLS]` and `[SEP]`."""
        pairs = (
            (token_id, word.start())
            for word in _WORD_OR_QUOTATION.finditer(text)
            for token_ids in self.tokenize_words('"' if word[0][0] == QUOTATION_MASK else word[0])
            for token_id in token_ids[:_MAX_TOKENS_PER_WORD]
        )
        truncated = list(islice(pairs, MAX_TOKENS - 2))
        token_ids = [CLS_TOKEN_ID, *(token_id for token_id, _ in truncated), SEP_TOKEN_ID]
        return token_ids, [offset for _, offset in truncated]

    def tokenize_words(self, text: str) -> Iterator[list[int]]:
        """Yield the token ids of each word and punctuation mark."""
        if not (text.isascii() and text.isprintable()):
            text = "".join(map(_normalize_character, unicodedata.normalize("NFD", text)))
        return (self._tokenize_word(word[0]) for word in _WORD.finditer(text.lower()))

    def _tokenize_word(self, word: str) -> list[int]:
        if len(word) > _MAX_WORD_LENGTH:
            return [UNKNOWN_TOKEN_ID]
        token_ids, prefix = [], ""
        while word:
            for end in range(len(word), 0, -1):
                if (token_id := self._token_ids.get(prefix + word[:end])) is not None:
                    break
            else:
                return [UNKNOWN_TOKEN_ID]
            token_ids.append(token_id)
            word, prefix = word[end:], "##"
        return token_ids


def _normalize_character(character: str) -> str:
    """Remove an accent or a control character; pad punctuation and ideographs with spaces."""
    category = unicodedata.category(character)
    if character in "\t\n\r":
        return " "
    if category in ("Mn", "Cc", "Cf", "Co", "Cs") or character == "\ufffd":
        return ""
    if category[0] == "P" or unicodedata.name(character, "").startswith(_IDEOGRAPHS):
        return f" {character} "
    return character
