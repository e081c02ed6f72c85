"""Splits a comment into segments: its tagged items, and the sentences around them.

Line breaks within prose are ignored, so a re-wrapped comment has the same segments.
"""

# `NamedTuple` would evaluate the annotations, and so trigger the lazy import.
from __future__ import annotations

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import itemgetter

from satdlint.detection.quotations import QUOTATION_MASK, mask_quotations
from satdlint.detection.tags import TagFinder
from satdlint.records import NamedTuple
from satdlint.syntax.base import Comment
from satdlint.syntax.comment_styles import CODE_MASK
lazy from satdlint.detection.tag_rules import Tag

Spans = Sequence[tuple[int, int]]
"""Start and end offsets in a comment, in ascending order."""
FULL_SPAN: Spans = ((0, sys.maxsize),)

LICENCE_HEADER_REASON = "a licence header is never debt"
COMMENTED_CODE_REASON = "commented-out code is never debt"

# Comments often omit full stops. In mid-sentence, these words would have no capital letter.
_SENTENCE_OPENERS = (
    "This|These|That|The|There|We|It|If|When|Note|NOTE|But|However|For|Not|Should|Needs?|Maybe|"
    "Ideally|Unfortunately|Currently|Ugly|Hacky?|Workaround|Temporary|Temporarily|Why|Do|Don't"
)
_PARAGRAPH_BREAK = (
    r"\n[ \t\f]*+(?:[-=*#~_/+]{3,}+[ \t]*+(?=\n|\Z)|(?=\n|@[a-z]))"
    rf"|</?(?:[pP]|li|h[1-6]|d[dt]|t[dr]|blockquote)\s?/?>|{CODE_MASK}++"
)
_SENTENCE_BREAK = (
    r"[.!?](?<!\b[ei]\.[ge]\.)(?<!\bvs\.)(?<!\betc\.)(?<!\.\.\.)[)\]]?(?=\s)"
    r"|\n(?=[ \t]*+(?:[-*+]|\d\d?[.)]) )"
    rf"|\s(?<=[a-z0-9)\0]\s)(?=\s*+(?:{_SENTENCE_OPENERS})[\s:,])"
)
_REGION_NAME = r"(?:(?i:todo|fixme|hack|workaround|kludge)|[A-Z]{3,}+)"
_END_MARKER = rf"""(?mx)
    ^[^\w\n]*+
    (?: {_REGION_NAME} [ :_-]++ (?i:ends?(?:[ ]here)?)                  # HACK END
      | (?i:end[ :_-]++ (?:of[ ](?:(?:the|this|ugly|dirty|temporary)[ ])*+)?)
        {_REGION_NAME} )                                                # end of ugly hack
    (?= [^\w\n]*+$ | (?<=[A-Z])(?::|[ ][-(]|[ ]for[ ]) )              # END HACK: paging
"""
_FIRST_60_WORDS = r"(?:\W*+\w++){0,60}+\W*+"
# A notice starts a line or a sentence. `~` stands for white space and any delimiter.
_LICENCE_NOTICE = r"""(?mx)
    (?:^|[.,;]\s) [^\w\n\0"']{0,120}+ (?:\([cC]\)~|Portions~)? (?![a-z])
    (?i: copyright \W*+ (?:c\W|19\d\d|20\d\d) | all~rights~reserved | spdx-license
       | licensed~to~[^:;]{0,80}?under~one | permission~is~hereby | redistribution~and~use
       | (?:(?:this|the~contents~of~this)~(?:[\w-]++~){1,3}?(?:is|are)~)?
         (?:licensed~under|subject~to~the~terms~of)~the~[^:;]{0,80}? (?:licen[cs]e|gpl)
       | (?:[\w.-]++~){1,4}?is~free~software\W++you~can )
""".replace("~", r"[^\w\0.,;:]++")
_LICENCE_KEYWORDS = ("right", "licen", "subject", "permission", "redistribution", "software")


class CommentSegment(NamedTuple):
    """Offsets are relative to the comment."""

    start: int
    end: int
    raw_text: str
    """The text between the offsets, with comment delimiters blanked."""
    masked_text: str
    """`raw_text` with its quotations masked."""
    paragraph_index: int
    tags: tuple[Tag, ...] = ()
    exclusion_reason: str | None = None
    """Set for a segment that is never classified."""

    @property
    def text(self) -> str:
        return " ".join(self.raw_text.split())

    @property
    def tag_name(self) -> str | None:
        return self.tags[0].name if self.tags else None


def overlaps_spans(spans: Spans, start: int, end: int) -> bool:
    index = bisect_right(spans, start, key=itemgetter(1))
    return index < len(spans) and spans[index][0] < end


def is_licence_header(comment: str) -> bool:
    """Return whether the first 60 words of `comment` contain a licence notice."""
    if not _may_have_keyword(comment, _LICENCE_KEYWORDS):
        return False
    prefix = next(re.finditer(_FIRST_60_WORDS, comment))[0]
    return bool(re.search(_LICENCE_NOTICE, mask_quotations(prefix)))


def _may_have_keyword(text: str, keywords: Sequence[str]) -> bool:
    """Outside ASCII, `re.IGNORECASE` matches more than `str.lower` does."""
    return not text.isascii() or any(map(text.lower().__contains__, keywords))


def split_segments(
    comment: Comment, tag_finder: TagFinder | None, candidate_spans: Spans = FULL_SPAN
) -> list[CommentSegment]:
    """Return in order the segments of each paragraph that has a tag or overlaps `candidate_spans`.

    `tag_finder` may be None if `comment` is known to have no tag.
    """
    body = comment.body
    unquoted = _mask_end_markers(mask_quotations(body))
    tags = list(tag_finder.find_tags(unquoted, comment)) if tag_finder else []
    masked = _unmask_tag_lines(comment.language.mask_commented_code(unquoted), unquoted, tags)
    if tag_finder:
        masked = _mask_false_tags(masked, tags)
    licence_reason = LICENCE_HEADER_REASON if is_licence_header(comment.text) else None
    tag_starts = [tag.start for tag in tags]
    segments = []
    for index, paragraph in enumerate(find_paragraph_spans(masked)):
        paragraph_tags = tags[slice(*(bisect_left(tag_starts, offset) for offset in paragraph))]
        if not (paragraph_tags or overlaps_spans(candidate_spans, *paragraph)):
            continue
        for start, end, item_tags in _split_paragraph(masked, *paragraph, paragraph_tags):
            start, end = _trim_span(body, start, end, item_tags)
            if start < end:
                texts = body[start:end], masked[start:end]
                reason = None if item_tags else licence_reason
                segments.append(CommentSegment(start, end, *texts, index, item_tags, reason))
    if CODE_MASK in masked:
        for match in re.finditer(rf"{CODE_MASK}[{CODE_MASK}\s]*+", masked):
            start, end = match.start(), match.start() + len(match[0].rstrip())
            segments.append(
                CommentSegment(start, end, body[start:end], "", -1, (), COMMENTED_CODE_REASON)
            )
    return sorted(segments)


def _mask_end_markers(text: str) -> str:
    """Mask each `HACK END` or `End of workaround`: the region's first comment is the finding."""
    if not _may_have_keyword(text, ["end"]):
        return text
    return re.sub(_END_MARKER, lambda marker: re.sub(r"\S", QUOTATION_MASK, marker[0]), text)


def _mask_false_tags(text: str, tags: Sequence[Tag]) -> str:
    """Mask each "todo" that is not in `tags`, because the classifier would score it as a tag."""
    starts = {start for tag in tags for start in (tag.start, tag.start + 1)}
    return re.sub(
        r"(?ai)(?<![a-z])todo(?![a-z])",
        lambda word: word[0] if word.start() in starts else QUOTATION_MASK * len(word[0]),
        text,
    )


def _unmask_tag_lines(masked_text: str, text: str, tags: Sequence[Tag]) -> str:
    """Restore `text` from each tag masked as code to the end of its line: `TODO call close();`."""
    parts = []
    offset = 0
    for tag in tags:
        if tag.start >= offset and masked_text[tag.start] == CODE_MASK:
            line_end = text.find("\n", tag.start)
            line_end = len(text) if line_end < 0 else line_end
            parts += [masked_text[offset : tag.start], text[tag.start : line_end]]
            offset = line_end
    return "".join([*parts, masked_text[offset:]])


def find_paragraph_spans(masked_text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offset of each paragraph of a comment, in order.

    `masked_text` is a comment's body with quotations and commented-out code masked. A paragraph
    ends at a blank line, a rule (`-----`), a Javadoc block tag, an HTML block element or code.
    """
    start = 0
    for separator in re.finditer(_PARAGRAPH_BREAK, masked_text):
        yield start, separator.start()
        start = separator.end()
    yield start, len(masked_text)


def _split_paragraph(
    text: str, start: int, end: int, tags: Sequence[Tag]
) -> Iterator[tuple[int, int, tuple[Tag, ...]]]:
    """Yield the span of each sentence before the first tagged item, then of each item and tags."""
    for match in re.compile(_SENTENCE_BREAK).finditer(text, start, tags[0].start if tags else end):
        yield start, match.end(), ()
        start = match.end()
    if tags and not tags[0].is_in_sentence:
        yield start, tags[0].start, ()
        start = tags[0].start
    item_tags: list[Tag] = []
    for tag in tags:
        if item_tags and _starts_item(tag, text[item_tags[-1].end : tag.start]):
            yield start, tag.start, tuple(item_tags)
            start, item_tags = tag.start, []
        item_tags.append(tag)
    yield start, end, tuple(item_tags)


def _starts_item(tag: Tag, gap: str) -> bool:
    """Return whether `tag` starts a new item. `gap` is the text since the previous tag."""
    if gap.startswith("("):
        gap = gap.partition(")")[2]
    is_separated = "\n" in gap or any(map(str.isalpha, gap))
    return is_separated and tag.is_leading and not tag.is_in_sentence


def _trim_span(body: str, start: int, end: int, tags: Sequence[Tag]) -> tuple[int, int]:
    """Strip whitespace, bullets and rules from both ends. A span with no letter becomes empty."""
    text = body[start:end]
    if not tags and not any(map(str.isalpha, text)):
        return start, start
    trimmed_start = end - len(text.lstrip().lstrip(" \t\f\n-*+=#/"))
    trimmed_end = start + len(text.rstrip().rstrip(" \t\f\n-*=#/[("))
    if tags:
        return min(trimmed_start, tags[0].start), max(trimmed_end, tags[-1].end)
    return trimmed_start, trimmed_end
