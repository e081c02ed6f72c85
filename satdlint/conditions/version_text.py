"""Finds the version of Java, Android or a library that a comment waits for.

Most versions in comments are history or documentation. A version is a condition only if the
sentence names both a change to the build, and work that follows from it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter

from satdlint.conditions import may_have_condition
from satdlint.conditions.milestones import get_project_names
from satdlint.detection.debt_span import DebtSpan
from satdlint.detection.quotations import mask_quotations
from satdlint.detection.segments import split_segments
from satdlint.findings import JAVA_SUBJECT, MIN_SDK_SUBJECT, Condition, Debt
from satdlint.records import NamedTuple
from satdlint.syntax.base import Comment

_MAX_TEXT_LENGTH = 4000
_CONTEXT_LENGTH = 160
_MAX_NUMBERS = 40

_EXPLICIT = r"""(?x)
    (?<=[(\[,;]) \ ? (?P<subject>[A-Za-z][\w.-]{0,100}+(?::[\w.-]{1,100}+)?)? \ ?
    (?P<operator>>=|>|≥) \ ? v?(?P<version>[0-9][0-9A-Za-z._-]{0,40}+) \+? \ ? (?=[)\],;])
"""
# The tag, and any earlier entries: `TODO(kim, `, `TODO(kim) [`.
_TAG_ARGUMENTS = r"(?::? ?[(\[][^()\[\]]{0,100}[)\]])?:? ?[(\[](?:[^()\[\]]{0,100}[,;])?$"

_JAVA_NAMES = ("java", "jdk", "jre", "jvm", "openjdk")
_API_LEVELS = {
    **{"2.3": 9, "3": 11, "4": 14, "4.1": 16, "4.2": 17, "4.3": 18, "4.4": 19, "5": 21, "5.1": 22},
    **{"6": 23, "7": 24, "7.1": 25, "8": 26, "8.1": 27, "9": 28, "10": 29, "11": 30, "12": 31},
    **{"13": 33, "14": 34, "15": 35, "16": 36, "17": 37},
}
"""The first API level of each Android version."""
_CODE_NAMES = {
    **{"kitkat": 19, "lollipop": 21, "marshmallow": 23, "nougat": 24, "oreo": 26, "pie": 28},
    **{"tiramisu": 33, "l": 21, "m": 23, "n": 24, "o": 26, "p": 28, "q": 29, "r": 30, "s": 31},
}
_NUMBER = rf"""(?xi)
    (?: (?<![\w.\#/'-]) v? | (?<=java|unit) | (?<=jdk|jre|api|sdk) | (?<=java-|unit-) | (?<=jdk-) )
    (?P<number> [0-9]{{1,4}} (?:\.(?:[0-9]{{1,4}}|x)){{0,3}} )
    (?P<qualifier> [.-](?:alpha|beta|rc|m)[.-]?[0-9]* )?
    (?:[.-](?:final|release|jre|android))? \+? (?![\w%]|[.,:-][0-9])
  | (?:(?<=\ )|(?<=_CODES\.)) (?P<code_name>{"|".join(_CODE_NAMES)}) (?![\w'/-]|\.\w)
"""
_MIN_SDK = r"min(?:imum|imal)?[ _-]?(?:supported\ |required\ )?(?:android\ )?(?:sdk|api)"
_NOT_NAME = (
    "version|release|to|the|a|an|at|of|on|in|for|is|than|least|and|or|from|with|it|this|that|we|"
    "step|phase|stage|level|section|format|protocol|schema|spec|line|index|about|over|only|all|"
    "up|past|above|beyond|be|by|our|its|next|new|newer|branch|ee|state|position|size|type|mode"
)
_SUBJECT = rf"""
    (?:(?:apache|google|eclipse)\ )?
    (?P<subject>
        {_MIN_SDK} | android\ (?:api|sdk)
      | (?:spring|commons|hibernate|jackson)\ (?!version\b)[a-z]+
      | (?!(?:{_NOT_NAME})\b) [a-z](?:[\w.:-]*\w)??
    )
    (?:\ ?(?:se|version|level|api\ level|language\ level|source\ level|dependency|library))?
"""
_DETERMINERS = r"(?:(?:the|a|at\ least|using|requiring|min(?:imum)?(?:\ of)?)\ ){0,2}"
_NAMED = rf"{_DETERMINERS}{_SUBJECT}[ -]?(?:>=\ ?)?"
_WHEN = r"\b(?P<when>once|when(?:ever)?|after|until|till|as\ soon\ as|if(?=\ we\ ever))\ "
_ADVERBS = (
    r"(?:(?:can|could|finally|eventually|fully|ever|only|all|have|are|start|able\ to|do)\ ){0,3}"
)
_WE = rf"""
    (?:we(?:'ve|'re)?|(?:the|our|this)\ (?:project|build|code\ ?base|module|library|app)|PROJECT)
    [ ]{_ADVERBS}
"""
_RAISE = r"""
    (?:(?:upgrad|updat|mov|migrat|rais|increas)(?:e[sd]?|ing)|(?:switch|bump|jump)(?:e?s|ed|ing)?)
"""
_MINIMUM = r"(?:min(?:imum|imal)?|lowest|oldest|base\ ?line)(?:\ (?:supported|required))?"
_REACHES = rf"""
    \ ?(?: >=? | = | reaches | hits | becomes
         | (?:(?:is|gets|has\ been|will\ be)\ )?(?:{_RAISE}|set|goes)(?:\ up)?\ to(?:\ at\ least)?
         | (?:is|will\ be)(?:\ (?:at\ least|at|>=?|above|greater\ than|higher\ than))?
    )\ ?(?:version\ |api\ (?:level\ )?|[\w.]*_CODES\.)?
"""
_DROP = r"""
    (?: (?:drop(?:s|ped|ping)?|remov(?:e[sd]?|ing)(?=.*support))(?:\ support\ (?:for|of))?
      | (?:stop(?:s|ped)?|no\ longer|don't)\ (?:(?:need|have)\ to\ )?
        (?:support(?:s|ing)?|care\ about)
      | (?:move[sd]?|moving)\ (?:off(?:\ of)?|away\ from|past|beyond)
    )[ ]
"""


class _Rule(NamedTuple):
    before: str
    """Matches the text that ends at the number, and captures `subject`."""
    after: str = ""
    is_drop: bool = False
    """Whether the version is the one whose support ends, rather than the one required."""
    is_weak: bool = False
    """Whether it can describe behaviour at run time, and so needs `once` or a definite action."""


_RULES = (
    # once we upgrade to Guava 33, after moving from Java 8 to Java 11
    _Rule(rf"{_WHEN}(?:{_WE}|the\ )?{_RAISE}\ (?:[\w.-]*\w\ ){{0,4}}?(?:on)?to\ {_NAMED}"),
    # once we raise minSdk to 26
    _Rule(
        rf"""{_WHEN}(?:{_WE})?{_RAISE}\ (?:the\ |our\ )?(?:{_MINIMUM}\ )??{_SUBJECT}
        \ (?:to|past|above|beyond)\ (?:at\ least\ |version\ |api\ |>=\ ?)?"""
    ),
    # once we require Java 17
    _Rule(rf"{_WHEN}(?:{_WE}(?:require[sd]?|adopt|baseline\ on)|(?:{_WE})?requiring)\ {_NAMED}"),
    _Rule(
        rf"""{_WHEN}{_WE}(?:(?:(?:are|is|depends?)\ )?on|uses?|using|targets?|targeting|have|get
        |go\ to|get\ to|are\ at|is|only\ support|(?<=only\ )support)\ {_NAMED}""",
        is_weak=True,
    ),
    # when the minimum Java version is 21, once minSdk >= 26, once Guava is upgraded to 33
    _Rule(rf"{_WHEN}(?:{_WE}|the\ |our\ )?{_MINIMUM}\ {_SUBJECT}{_REACHES}"),
    _Rule(rf"{_WHEN}(?:the\ |our\ )?(?:[\w']+\ )??(?=min){_SUBJECT}(?:{_REACHES}|\ )"),
    _Rule(
        rf"{_WHEN}(?:the\ |our\ )?{_SUBJECT}\ (?:is|gets|has\ been)\ {_RAISE}\ to\ (?:version\ )?"
    ),
    # once our baseline is Java 11, once Java 11 is the minimum
    _Rule(rf"{_WHEN}(?:the\ |our\ )?{_MINIMUM}(?:\ [a-z]+){{0,2}}?{_REACHES}{_NAMED}"),
    _Rule(
        rf"{_WHEN}{_NAMED}",
        rf"(?:\ or\ \w+)?\ (?:is|becomes)\ (?:(?:the|our|a)\ )?(?:new\ )?"
        rf"(?:{_MINIMUM}|requirement)",
    ),
    # once JUnit 4.13 is released
    _Rule(
        rf"{_WHEN}{_NAMED}",
        r"(?:\ or\ \w+)?\ (?:(?:is|becomes|has\ been)\ (?:released|out|available|required|adopted)"
        r"|comes\ out|(?:upgrade|migration)\b)",
        is_weak=True,
    ),
    # when we drop support for Java 8, once Java 8 is no longer supported
    _Rule(rf"{_WHEN}(?:{_WE})?{_DROP}{_NAMED}", is_drop=True),
    _Rule(rf"{_WHEN}(?:{_WE})?{_DROP}{_SUBJECT}s?\ ?(?:<|below|before|older\ than)\ ?"),
    _Rule(
        rf"{_WHEN}(?:support\ (?:for|of)\ )?{_NAMED}",
        r"(?:\ (?:support|compatibility))?\ (?:(?:is|gets|has\ been)\ (?:dropped|removed)"
        r"|is\ no\ longer\ (?:supported|required|needed))",
        is_drop=True,
    ),
)
_CHANGE = r"(?:remove|delete|drop|replace|use|switch|simplify|inline|migrate|rewrite|convert)"
_TAGGED_RULES = (
    # TODO: replace with List.of() in Java 9
    _Rule(
        rf"\b(?:{_CHANGE}|be\ (?:removed|replaced|simplified))\ "
        rf"(?:\S+\ ){{0,7}}?(?:in|with|from)\ {_NAMED}",
        r"\ ?(?:$|[^\w\ ]|or\ (?:later|higher|newer)|and\ (?:later|above|up)|instead)",
    ),
    _Rule(rf"^[\w@]+\W{{1,3}}(?:(?:keep|needed|temporary|only|this)\ )*until\ {_NAMED}"),
    # TODO(java9): use List.of()
    _Rule(
        rf"^[\w@]+\W{{1,3}}(?:in\ |with\ )?{_NAMED}",
        rf"[^\w.]{{1,4}}(?:we\ )?(?:can\ |could\ )?{_CHANGE}\b",
    ),
)
_DEFINITE_ACTION = r"""(?xi) \b(?:
      remove|delete|replace|simplify|inline|revisit|revert|uncomment|re-?enable|refactor|rewrite
    | (?:be|get)\ (?:\w+ly\ )?
      (?: removed|deleted|replaced|dropped|simplified|inlined|changed|revisited|reverted|rewritten
        | refactored|(?:re-?)?enabled|switched|migrated|converted|made|done )
    | get\ rid | go\ away | clean\ up | drop\ (?:this|it|these|the)
    | (?:switch|migrate|change)\ (?:this\ |it\ )?to
    | no\ longer\ (?:be\ )?(?:needed|necessary|required) | (?:won't|not)\ be\ (?:needed|necessary)
    | (?:be|becomes?)\ (?:obsolete|unnecessary|redundant) | we\ (?:can|could|should)
)\b"""
_ACTION_VERB = r"(?:use|make|switch|consider|add|enable)\b"
_ACTION = rf"(?i)(?:^|[,;:(-] ?|\b(?:should|can|could|just) ){_ACTION_VERB}"
_STOPGAP = r"(?i)\b(?:keep|needed|necessary|work-?around|hack|temporar\w+|disabled?|cannot|can't)\b"
# History, and advice to the software's users.
_NOT_PLAN = r"(?i)\b(?:was|were|had|used to|broke|started|you|your|users?|customers?)\b"
# These can be newer than the lowest version that the code runs on.
_OTHER_LEVEL = (
    r"(?i)toolchain|\b(?:ci|jenkins|docker|tests?)\b|(?:target|compile)\D*(?:sdk|api|android)"
)
_PLAN_START = r"(?i)(?:once|until|till|as soon as) we\b"
_FIRM_PLAN = rf"{_PLAN_START}(?!.*\wed\b)"
_DEFECT = r"(?i)\b(?:bugs?|work-?around|fail\w*|broken|break\w*|hack|crash\w*|not|\w+n't|cannot)\b"
_SECOND_CONDITION = (
    r"(?i)(?: support)?,? (?:and|&|\+) (?!later|above|up|newer|higher)(?:\S+ ){0,4}?\D{0,8}\d"
)
_SENTENCE_BREAK = r"[.!?](?<!\be\.g.)(?<!\bi\.e.) | \| "


class ProseCondition(NamedTuple):
    condition: Condition
    phrase: str
    """The words that state the condition."""


def find_condition(debt: Debt, tracking_text: str, package: str) -> Condition | None:
    """Return the unresolved condition of `debt`: explicit, else a milestone, else in prose."""
    if debt.tag and (explicit := find_explicit_condition(debt.text, debt.tag)):
        return explicit
    if debt.milestone:
        return Condition("version", None, debt.milestone)
    is_tagged = debt.tag is not None or debt.source == "code"
    found = find_prose_condition(mask_quotations(tracking_text), package, is_tagged)
    return found.condition if found else None


def find_explicit_condition(text: str, tag: str) -> Condition | None:
    """Parse a condition such as `TODO(java>=21)` that directly follows `tag` in `text`."""
    text = text[:_MAX_TEXT_LENGTH]
    for match in re.finditer(_EXPLICIT, text):
        before = text[max(0, match.start() - 2 * _CONTEXT_LENGTH) : match.start()]
        if re.search(f"(?i){re.escape(tag)}{_TAG_ARGUMENTS}", before):
            subject, version = match["subject"], match["version"]
            if subject and (platform := _parse_platform(subject.lower(), version)):
                subject, version = platform[0], str(platform[1])
            operator = ">" if match["operator"] == ">" else ">="
            return Condition("version", subject, version, is_binding=True, operator=operator)
    return None


def find_prose_condition(
    text: str, package: str = "", is_tagged: bool = False
) -> ProseCondition | None:
    """Return the first condition in the whitespace-collapsed `text` of a file in `package`."""
    names = sorted(get_project_names(package))
    project = rf"(?i)\b(?:{'|'.join(map(re.escape, names))})\b" if names else None
    for sentence in re.split(_SENTENCE_BREAK, text[:_MAX_TEXT_LENGTH]):
        if not (is_tagged or _may_state_plan(sentence)):
            continue
        for number, _ in zip(re.finditer(_NUMBER, sentence), range(_MAX_NUMBERS), strict=False):
            if found := _match_rules(number, project, is_tagged):
                return found
    return None


def _may_state_plan(sentence: str) -> bool:
    """Reject most untagged sentences before `_RULES`, which take 30 ms to compile."""
    cues = (f"(?i){_ACTION_VERB}", _PLAN_START, _STOPGAP, _DEFINITE_ACTION)
    has_conjunction = re.search(f"(?xi){_WHEN}", sentence)
    return bool(has_conjunction) and any(re.search(cue, sentence) for cue in cues)


def _match_rules(
    number: re.Match[str], project: str | None, is_tagged: bool
) -> ProseCondition | None:
    sentence = number.string
    before = sentence[max(0, number.start() - _CONTEXT_LENGTH) : number.start()]
    after = sentence[number.end() : number.end() + _CONTEXT_LENGTH]
    if re.match(_SECOND_CONDITION, after) or re.search(_NOT_PLAN, before):
        return None
    if number["code_name"] and "sdk" not in before.lower():
        return None
    # The project's own name can stand for "we": "when Shop upgrades to Java 17".
    cue = rf"(?i)\b(once|when|after|until) {project[4:]}(?= [a-z])" if project else None
    normalized = re.sub(cue, r"\1 PROJECT", before) if cue else before
    rules: Sequence[_Rule] = _RULES if re.search(f"(?xi){_WHEN}", before) else ()
    if is_tagged and any(map(before.lower().__contains__, _JAVA_NAMES)):
        rules = (*rules, *_TAGGED_RULES)
    for rule in rules:
        match = re.search(f"(?xi){rule.before}$", normalized)
        if match is None or not (suffix := re.match(f"(?xi){rule.after}", after)):
            continue
        if rule in _TAGGED_RULES:
            is_plan = match["subject"].lower() in _JAVA_NAMES and not re.search(_DEFECT, sentence)
        else:
            rest = f"{normalized[: match.start()].rstrip()}; {after[suffix.end() :]}"
            is_plan = _has_action(rest, match["when"].lower(), rule.is_weak, is_tagged)
            is_plan |= not rule.is_weak and bool(re.match(_FIRM_PLAN, match[0]))
        is_plan &= not re.search(_OTHER_LEVEL, match[0])
        condition = _build_condition(match, number, rule.is_drop) if is_plan else None
        if condition and not (project and re.fullmatch(project, match["subject"])):
            phrase = before[match.start() :] + number[0] + (suffix[0] if rule in _RULES else "")
            return ProseCondition(condition, phrase)
    return None


def _has_action(text: str, conjunction: str, is_weak: bool, is_tagged: bool) -> bool:
    """Return whether `text`, the sentence without its condition, describes future work."""
    if re.search(_DEFINITE_ACTION, text):
        return True
    if conjunction in ("until", "till"):
        return is_tagged or bool(re.search(_STOPGAP, text))
    if is_weak and conjunction != "once":
        return is_tagged and bool(re.search(_ACTION, text))
    # "FIXME: fails after upgrading to Java 17" reports a defect.
    is_report = conjunction == "after" and re.search(_DEFECT, text)
    return bool(re.search(_ACTION, text)) or (is_tagged and not is_report)


def _build_condition(
    match: re.Match[str], number: re.Match[str], is_drop: bool
) -> Condition | None:
    subject = re.sub(r"[ -]framework$", "", match["subject"].lower())
    version = (number["number"] or number["code_name"]).lower().removesuffix(".x")
    is_strict = is_drop or bool(re.search(r"(?i)(?:>|\b(?:above|than|past|beyond)) ?$", match[0]))
    if platform := _parse_platform(subject, version):
        # The successor of Android 5, which includes 5.1, is Android 6.
        if is_drop and subject == "android" and version.isdigit():
            return Condition(
                "version", platform[0], str(_API_LEVELS.get(str(int(version) + 1), platform[1] + 1))
            )
        return Condition("version", platform[0], str(platform[1] + is_strict))
    # A build can compile against a library's new version and still support the old one.
    is_supported_range = is_drop or re.search(r"(?i)support", match[0])
    is_platform = subject in (*_JAVA_NAMES, "android", "api", "sdk") or re.match(
        f"(?x){_MIN_SDK}", subject
    )
    if is_supported_range or is_platform or number["code_name"] or subject == "project":
        return None
    # A whole number counts something, unless it follows a proper name: "JUnit 5", not "count 3".
    is_lowercase = match["subject"].islower() and subject != "junit"
    if number["number"].isdigit() and (len(version) > 2 or is_lowercase):
        return None
    required = version + (number["qualifier"] or "")
    return Condition(
        "version", subject.replace(" ", "-"), required, operator=">" if is_strict else ">="
    )


def _parse_platform(subject: str, version: str) -> tuple[str, int] | None:
    """Return the subject and the level if `subject` is Java or Android, and `version` is valid."""
    if subject in _JAVA_NAMES:
        level = re.fullmatch(r"1\.([2-9]|1[0-9])|([5-9]|[1-9][0-9])(?:\.0)?", version)
        return (JAVA_SUBJECT, int(level[1] or level[2])) if level else None
    is_api = re.fullmatch(rf"(?x){_MIN_SDK}(?:version)?|(?:android\ )?(?:api|sdk)", subject)
    if not (is_api or subject == "android"):
        return None
    api_level = _CODE_NAMES.get(version)
    if not is_api or "." in version:
        api_level = api_level or _API_LEVELS.get(version.removesuffix(".0"))
    if re.fullmatch("9|[1-9][0-9]", version):
        api_level = api_level or int(version)
    is_ambiguous = "." in version and subject in ("api", "sdk")
    return (MIN_SDK_SUBJECT, api_level) if api_level and not is_ambiguous else None


def _may_have_plan_sentence(comment: Comment) -> bool:
    """Reject most comments without `split_segments`, which only splits these sentences further."""
    sentences = re.split(_SENTENCE_BREAK, " ".join(mask_quotations(comment.body).split()))
    return any(map(_may_state_plan, filter(may_have_condition, sentences)))


def iter_condition_spans(
    comments: Sequence[Comment], debt_spans: Sequence[DebtSpan], package: str, confidence: float
) -> Iterator[DebtSpan]:
    """Yield a span for each sentence with a condition, in the paragraphs without `debt_spans`."""
    for comment in filter(_may_have_plan_sentence, comments):
        segments = [each for each in split_segments(comment, None) if not each.exclusion_reason]
        flagged_paragraphs = set()
        for segment in segments:
            index = bisect_right(debt_spans, comment.start + segment.start, key=attrgetter("end"))
            if index < len(debt_spans) and debt_spans[index].start < comment.start + segment.end:
                flagged_paragraphs.add(segment.paragraph_index)
        for segment in segments:
            text = " ".join(segment.masked_text.split())
            is_candidate = segment.paragraph_index not in flagged_paragraphs
            if is_candidate and (found := find_prose_condition(text, package)):
                start, end = comment.start + segment.start, comment.start + segment.end
                words = re.search(
                    r"\s+".join(map(re.escape, found.phrase.split())), segment.raw_text
                )
                highlights = ((start + words.start(), start + words.end()),) if words else ()
                evidence = (found.phrase,) if words else ()
                yield DebtSpan(
                    start, end, "design", segment.text, None, confidence, evidence, highlights
                )
