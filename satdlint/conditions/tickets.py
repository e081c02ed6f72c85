"""Finds the ticket that a debt's text references.

Standards, constants, colours and numbered steps have the same syntax as tickets, so a shorter
number needs more evidence from its context.
"""

import re
from itertools import islice

from satdlint.detection.tag_words import TAG_PATTERN, TASK_WORDS, parse_word_set

_CANDIDATE = r"""(?x)
    (?P<url>\bhttps?://[^\s<>"')\]}]*[^\s<>"')\]}.,;:!?*])
    | (?<![\w./-])(?P<sure>
        [\w.-]++/[\w.-]++\#[1-9]\d*+                        # acme/shop#7
        | (?:b|crbug(?:\.com)?)/[1-9]\d{2,}+                # b/48213
        | (?:github|gitlab)\.com/[\w./-]+?/(?:issues|pull|merge_requests)/\d++
        | gh-[1-9]\d*+ | (?:issues|pull)/[1-9]\d++           # issues/482
    )\b
    | \b(?P<named>(?i:bugs?|bugzilla|issues?|ticket|jira|pr|pull\srequest|see(?=\s\d{5,7}\b)))
      [\s:=]{1,2}[1-9]\d++\b(?![.,:/-]\d)                    # bug 48213
    | (?<![\w.-])(?i:todo|fixme|^xxx|^hack)[-_]
      (?P<suffix>[1-9]\d{2,}+)\b(?![./-]\d)                 # TODO-48213
    | (?:(?<![\w.-])|(?<=TODO-)|(?<=FIXME-))
      (?P<key>[A-Za-z]\w*+)-[1-9]\d*+\b(?![.-]\d)           # PROJ-123, TODO-PROJ-123
    | (?<![&\#])(?<!\b\d)(?<!\b\d\d)                        # 16#1777 is in base 16.
      (?P<hash>\#)[1-9]\d*+\b(?![.,]\d)                     # #123
    | (?<=[(\[])(?P<bare>[T!]?[1-9]\d++)(?=[)\],])          # TODO(48213), TODO(!482)
    | (?<=\s)(?P<label>[1-9]\d{4})(?=:\s|\s[-|]|$)          # TODO 48213: Longer ones can be dates.
"""
_TRACKER_URL = r"""(?ix)
    ://(?!localhost\b|127\.|api\.|[^?]*/api/|[^?\#]*/attachments?[/.])
    (?: (?:www\.)?(?:b|crbug\.com|(?:bugs?|bugzilla|issues?|issuetracker|jira|tracker)\.[^/]+)
        /(?: (?:\w+/)?\d+                                   # bugs.eclipse.org/297957
           | (?:\S*[/=])?[a-z]\w*-\d+ )(?![\w.-])           # jira.acme.com/SHOP-12
      | \S*/(?:issues?|bugs?|\+bug|tickets?|pulls?|pull-?requests?|merge_requests|work_packages
            |discussions|work_items|_workitems/edit|story|browse(?=/\w+-)|\+)/(?:\w+-)?\d+(?:[/?\#]|\.html|$)
      | \S*(?:bug|issue|tracker)\S*[?&;](?:a?id|bug_id|bug|selectedIssue)=(?:\w+-)?\d
      | \S*[?&]selectedIssue=
      | (?:trello\.com/c|app\.clickup\.com/t|app\.asana\.com/\d|phabricator\.[^/]+)/\w
    )
"""
# These match the end of the text before a candidate.
_ADJACENT_TAG = rf"{TAG_PATTERN}(?:\s?[(\[][^()\[\]]{{0,30}}|[\s:-]*[(\[]?)$"
_CITATION_CUE = r"""(?ix)
    \b(?:see(?:\salso)?|cf|refs?|bugs?|issues?|tickets?|jira|story|task|epic|pr|request|github|gh
        |track(?:ed|ing)?(?:\s(?:in|by|as|at|under))?|blocked\s(?:by|on)|fixe[sd](?:\s(?:in|by))?
        |work-?around\sfor|because\sof|due\sto
    )(?:\snumbers?|\sno)?[\s:.(\[]*$
"""
_USAGE_CUE = r"""(?ix)
    \b(?:support(?:s|ing|\sfor)?|us(?:e|es|ing)|pars(?:e|ing)|(?:de|en)cod(?:e|ing)|accept|than
        |(?:upgrade|downgrade|switch|migrate|convert)(?:\s\w+){0,3}\sto
        |try|prefer|detect|an?
    )\s$
"""
_NUMBERED_NOUN = r"""(?ix)
    \b(?:step|item|case|option|point|rule|line|row|column|page|part|phase|stage|pass|try|attempt
        |test|example|scenario|note|reason|problem|approach|solution|alternative|priority|mode
        |number|no|param(?:eter)?|arg(?:ument)?|input|index|element|entry|field|table|figure|section
        |chapter|thread|node|server|batch|build|version|level|round|order|invoice|user|customer
        |port|channel|slot|room|seat|error|code|constraint|requirement|assumption|pkcs
    )s?\s?(?:\#\d+(?:,|\sand|\sor|\sto)?\s?)*$
"""
_COLOUR = r"(?i)colou?r|\b(?:background|foreground|hex|rgba?|gr[ae]y|red|green|blue|white|black)\b"
_RESOLUTION_CUE = r"(?i)\s(?:(?:is|gets|has\sbeen)\s(?:fix|resolv|merg|clos|done|implement)|lands)"
# Any other word is probably a noun that the candidate modifies: "ITF-14 barcodes".
_NOUN = r"""(?ix)
    \s(?!(?:is|was|has|will|should|can|needs|tracks|covers|says|and|or|but|so|because|since|if
        |when|once|where|which|that|this|it|we|the|an?|for|to|in|on|at|by|as|with|about|before
        |after|until|due|first|later|here|now|too|then|instead
    )\b)[a-z]
"""
_LINK_VERB = r"(?i)\b(?:breaks|blocks|causes|duplicates)\s$"
_ARITHMETIC_CUE = r"(?:\b(?:to|is|be|at|from)|[<>=+*])\s?$"
_CONNECTIVE = r"""(?ix)
    (?: \b(?:in|of|for|with|to|by|on|and|after|once|until|when|fix|per)\s    # remove after #7
      | \W\s | [(\[]                                                         # slow, #7
    )$
"""

# Their numbers can be as long as a ticket's.
_STANDARDS = parse_word_set(
    "AES ANSI ASCII AVX BCP BIP BLAKE2B CEA CODE CP CRC CWE DIN ECMA EIA EN ES EUC FIPS FIXME GB "
    "GOST GS1 HACK HMAC HS HTTP IBM IEC IEEE ISO ITU JEP JIS JSR MS NIST PDF PEP PKCS PS RFC "
    "RIPEMD RS RSA SHA SHA2 SHA3 SHAKE TIS TODO WINDOWS X86 XXX"
)
_YEARLY_STANDARDS = frozenset(("SQL", "JAVA"))
# With one or two digits these are products or expressions; with more, ticket keys: JDK-8012345.
_VERSIONED = _YEARLY_STANDARDS | parse_word_set(
    "AC ADLER ANDROID API BASE CAPACITY CESU CLAUDE COUNT COVID DALL DALLE DDR DES EAN END GEMINI "
    "GEMMA GLM GMT GPL GPT GROK GTIN HEIGHT HTML ICD ID IE INDEX IPV ISBN JDK JRE JUNIT KOI8 "
    "LATIN LEN LENGTH LEVEL LGPL LIMIT LLAMA MAX MD MIN MISTRAL MP MPEG OAUTH PHASE PHI QWEN RAID "
    "ROT SDK SIZE SOAP SSL STEP TIER TLS TOP TYPE UCS UPC USB UTC UTF UUID VERSION WIDTH WIFI"
)
PRODUCT_NAMES = _STANDARDS | _VERSIONED
# Also "Derby-2109", "Drill 1388" and "DRILL_4479", which only a known key makes tickets.
_KEYED_NUMBER = r"(?<![\w./-])[A-Za-z][A-Za-z0-9]++(?:-[1-9]\d*+|[ _][1-9]\d{2,}+)\b(?![.-]\d)"
_DATE = r"(?:199|20[0-3])\d(?:[01]\d[0-3]\d)?"  # 2020, 20200115
_CONTEXT_LENGTH = 60
_MAX_CANDIDATES = 200


class _Candidate:
    """A match that looks like a ticket, with its number and the text on each side."""

    def __init__(self, match: re.Match[str]) -> None:
        text, (start, end) = match.string, match.span()
        self.match = match
        self.number = re.split(r"\D", match[0])[-1]
        self.before, self.after = (
            text[max(start - _CONTEXT_LENGTH, 0) : start],
            text[end : end + _CONTEXT_LENGTH],
        )

    def is_preceded_by(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.before))

    @property
    def is_cited(self) -> bool:
        """Whether the context cites a ticket, as in "see AB-7" or "once AB-7 is fixed"."""
        return self.is_preceded_by(_CITATION_CUE) or bool(re.match(_RESOLUTION_CUE, self.after))

    @property
    def is_marked(self) -> bool:
        """Whether it is cited, or stands in the brackets of a tag."""
        is_bracketed = self.before.endswith(("(", "[")) and self.is_preceded_by(_ADJACENT_TAG)
        return is_bracketed or self.is_cited

    @property
    def is_doubtful_key(self) -> bool:
        """Whether it reads like a product name, as in "ITF-14 barcodes"."""
        return len(self.number) < 3 and self.precedes_noun and not self.is_marked

    @property
    def precedes_noun(self) -> bool:
        word = re.match(r"\s([a-z']+)", self.after)
        return bool(word and word[1] not in TASK_WORDS and re.match(_NOUN, self.after))


def find_ticket(text: str, pattern: str | None = None) -> str | None:
    """Return the ticket in whitespace-collapsed `text`. `pattern` replaces the built-in rules."""
    if pattern is not None:
        custom_match = re.search(pattern, text)
        return (custom_match and custom_match[0]) or None
    if not any(map(text.__contains__, "123456789")):
        return None
    matches = islice(re.finditer(_CANDIDATE, text), _MAX_CANDIDATES)
    tickets = [match["suffix"] or match[0] for match in matches if _is_ticket(_Candidate(match))]
    # In "TODO #2 [PROJ-12]", the first number counts the notes of one ticket.
    return min(tickets, key=lambda ticket: len(ticket) < 3, default=None)


def find_ticket_candidates(text: str, ticket: str | None) -> tuple[str, ...]:
    """Return the spellings in `text` that are tickets if, and only if, the repository uses the key.

    `ticket` is the result of `find_ticket`. The tuple is empty if the text leaves no doubt of it.
    """
    matches = list(islice(re.finditer(_KEYED_NUMBER, text), _MAX_CANDIDATES))
    guesses = [_Candidate(match) for match in matches if match[0] == ticket]
    if ticket and not (guesses and all(guess.is_doubtful_key for guess in guesses)):
        return ()
    return tuple(match[0] for match in matches)


def _is_ticket(candidate: _Candidate) -> bool:
    match candidate.match.lastgroup:
        case "url":
            is_literal = candidate.before.endswith(('("', '= "'))
            return not is_literal and bool(re.search(_TRACKER_URL, candidate.match[0][:400]))
        case "label":
            return candidate.is_preceded_by(rf"{TAG_PATTERN}(?: -)? $")
        case "bare":
            return not re.fullmatch(_DATE, candidate.number) and candidate.is_preceded_by(
                rf"{TAG_PATTERN} ?.$"
            )
        case "suffix":
            return not re.fullmatch(_DATE, candidate.number)
        case "named":
            # "Issue 20 requests" is an imperative.
            return (
                len(candidate.number) > 3
                or not candidate.precedes_noun
                or candidate.is_preceded_by(_CITATION_CUE)
            )
        case "key":
            return _is_key(candidate)
        case "hash":
            return _is_issue_number(candidate)
    return True


def _is_issue_number(candidate: _Candidate) -> bool:
    number, before, after = candidate.number, candidate.before, candidate.after
    is_next_to_tag = candidate.is_preceded_by(_ADJACENT_TAG)
    # "Workaround #2" is an ordinal, but no file has hundreds of workarounds.
    is_ordinal = len(number) < 3 and candidate.is_preceded_by(
        r"(?i)\b(?:hack|workaround)s?\s?(?:#\d+\D{1,5})*$"
    )
    if (is_ordinal or candidate.is_preceded_by(_NUMBERED_NOUN)) and not (
        is_next_to_tag or candidate.is_preceded_by(_CITATION_CUE)
    ):
        return False
    if candidate.is_cited:
        return True
    if len(number) in (3, 6, 8) and not (is_next_to_tag and before.endswith("(")):
        is_gray = re.fullmatch(r"(\d\d)\1\1|(?:(\d)\2){3,4}", number)
        if is_gray or (not is_next_to_tag and re.search(_COLOUR, before + after)):
            return False
    if is_next_to_tag:
        # "TODO #1." and "HACK #2" number a list.
        is_list_number = after.startswith((".", ")")) or "HACK" in before
        return len(number) > 1 or not is_list_number or "(" in before
    if len(number) > 2:
        return True
    return not candidate.precedes_noun and (
        len(number) > 1 or candidate.is_preceded_by(_CONNECTIVE)
    )


def _is_key(candidate: _Candidate) -> bool:
    key, number = candidate.match["key"], candidate.number
    name, is_next_to_tag = key.upper(), candidate.is_preceded_by(_ADJACENT_TAG)
    if name in _STANDARDS or (name in _VERSIONED and len(number) < 3):
        return False
    if name in _YEARLY_STANDARDS and len(number) == 4:
        return False
    if not key.isupper():
        # TODO(proj-123), but not "jdk-1800" or a date such as "Mar-2006".
        is_distinct = len(number) > 2 or bool(re.match(r"[A-Z][a-z]+[A-Z]", key))  # WebShop-38
        return is_distinct and candidate.is_marked and not re.fullmatch(r"(?:19|20)\d\d", number)
    if len(key) == 1:
        return len(number) > 3  # W-48213, but not H-264 or N-1.
    if candidate.is_marked:
        return True
    if "_" in key or (number == "1" and candidate.is_preceded_by(_ARITHMETIC_CUE)):
        return len(number) > 2 and is_next_to_tag  # MAX_VALUE-1 is an expression.
    if len(number) < 4 and candidate.is_preceded_by(_USAGE_CUE):
        return False
    return is_next_to_tag or candidate.is_preceded_by(_LINK_VERB) or not candidate.is_doubtful_key
