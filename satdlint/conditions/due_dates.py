"""Finds the due date in a debt's text.

Most dates in comments are not deadlines: they timestamp a note, or identify the affected data.
"""

import re
lazy from calendar import monthrange

from satdlint.detection.tag_words import TAG_PATTERN

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_WITH_CUE = rf"""(?ix)
    (?: \b(?P<word>by|before|after|until|till|due(?:\sdate|\son)?|deadline|no\slater\sthan
          |(?<!that\s)expires?(?:\son)?|(?:remove|delete|drop)\s(?:on|in))[\s:=(]{{1,3}}
        (?:(?:the\s)?end\sof\s)?                                # by the end of March 2027
      | {TAG_PATTERN}(?:\([^()]{{1,40}}\))?:?\s?[(\[](?=[\d/-]{{10}}[)\],])    # TODO [2027-03-01]
    )
    (?: (?P<iso_year>20\d\d)                                    # 2027-03-01, 2027/3/1, 2027-03
        (?:[-/]|\.(?=\d\d\.\d\d))(?P<iso_month>\d\d?)           # 2027.1 and 2027.1.2 are versions.
        (?:[-/.](?P<iso_day>\d\d?))?(?![\d-]|\.\d)
      | (?:(?P<day_first>\d\d?)(?:st|nd|rd|th)?\s)?             # 1st March 2027, Mar 1, 2027
        (?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?
          |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?
        (?:\s(?P<day>\d\d?)(?:st|nd|rd|th)?)?,?\s(?P<year>20\d\d)\b
    )
"""
_CLAUSE_BREAK = r"[,;:|(]|[.!?]\s|\s-+\s|\b(?:but|so|and)\s"
_ACTION = r"""(?ix)
    \b(?:(?:remov|delet|replac|migrat|deprecat|upgrad|enabl|renew|rewrit)(?:e|ed)|drop(?:ped)?
        |fix|revisit|revert|review|clean|switch|keep|go\saway|be\s(?:fixed|done|gone)
        |needed|obsolete|unnecessary|unused
    )\b
"""
# "Orders placed before 2020-01-01", "added by May 2019".
_ENDS_IN_PARTICIPLE = r"""(?ix)
    \b(?: (?<!be\s)(?!(?:remov|delet|dropp|replac|fix|need|requir|disabl|ignor|skipp|resolv|address
                       |finish|complet|implement|block|postpon|deferr|support|us)ed)\w{2,}ed
        | written|made|sent|born|built|sold|paid|taken|found|valid|from
    )\s(?:up\s|on\sor\s)?$
"""
# "Wrong for dates before 2001-01-01".
_ENDS_IN_DATA = r"""(?ix)
    \b(?: date|dates|timestamps?|times|days|years|values|data|records|rows|entries|events|orders
        | invoices|transactions|payments|messages|accounts|users|anything|everything
        | for\s(?:all\s|old\s)?(?-i:[a-z]+[^s\W]s)
    )\s(?:on\sor\s)?$
"""
# Matches a clause up to the word before its date.
_SELECTS_DATA = rf"""(?x)
    \s?(?:{TAG_PATTERN}\s)?(?i:reject|accept|select|filter)\s.*\b(?:before|after)$ # reject after
    | \s?(?:{TAG_PATTERN}\s)?(?i:filter|search|query|group|sort)\sby$                   # filter by
"""
_DESCRIPTIVE_VERB = r"""(?ix)
    \b(?:fail(?:s|ed|ing)?|br(?:eaks?|oken?)|wrong|incorrect|crash(?:es)?|throws|returns?|returned
        |works?|is|are|was|were|has|have|had|only|missing|null
    )\b
"""
_CONTEXT_LENGTH = 120


def find_due_date(text: str) -> str | None:
    """Return the deadline in `text` as an ISO date. A month without a day means its last day."""
    if "20" not in text:
        return None
    deadlines = filter(_is_deadline, re.finditer(_DATE_WITH_CUE, text))
    return next(filter(None, map(_format_iso_date, deadlines)), None)


def _is_deadline(match: re.Match[str]) -> bool:
    word = (match["word"] or "").lower()
    text, (start, end) = match.string, match.span()
    following_text = text[end : end + _CONTEXT_LENGTH]
    if not (match["iso_day"] or match["month"]) and re.match(
        r"(?i)\s(?:release|version)", following_text
    ):
        return False
    if word not in ("by", "before", "after", "until", "till"):
        return True
    clause = re.split(_CLAUSE_BREAK, text[max(start - _CONTEXT_LENGTH, 0) : start])[-1]
    if re.search(_ENDS_IN_PARTICIPLE, clause) or (
        word != "by" and re.search(_ENDS_IN_DATA, clause)
    ):
        return False
    if re.search(_ACTION, clause):
        return True
    if re.match(_SELECTS_DATA, clause + word):
        return False
    if word not in ("before", "after"):
        return not re.search(r"(?i)\b(?:was|were)\b", clause)
    # "Before 2020-01-01 the feed had no ids" is history, unlike "after 2030-01-01, drop it".
    following_text = re.split(r"[;|]|[.!?]\s", following_text)[0]
    if len(clause.split()) > 1:
        return not re.search(_DESCRIPTIVE_VERB, clause + re.split(_CLAUSE_BREAK, following_text)[0])
    return bool(re.search(_ACTION, following_text)) or not re.search(
        _DESCRIPTIVE_VERB, clause + following_text
    )


def _format_iso_date(match: re.Match[str]) -> str | None:
    year = int(match["iso_year"] or match["year"])
    name = (match["month"] or "")[:3].casefold()
    month = _MONTHS.index(name) + 1 if name in _MONTHS else int(match["iso_month"] or 0)
    if not 1 <= month <= 12:
        return None
    last_day = monthrange(year, month)[1]
    day = int(match["iso_day"] or match["day_first"] or match["day"] or last_day)
    return f"{year}-{month:02}-{day:02}" if 1 <= day <= last_day else None
