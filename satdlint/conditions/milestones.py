"""Finds the project's own release that a debt waits for, as in "remove in 4.0"."""

import re
from collections.abc import Collection

from satdlint.findings import parse_version

_CONTEXT_LENGTH = 200
_MAX_TEXT_LENGTH = 4000
_VERSION = r"""(?xi)
    (?<![\w.#/-])
    (?P<v>v)?
    (?P<number> (?:0|[1-9]\d{0,3}) (?:\.(?:0|[1-9]\d{0,2}|x)){0,2} )   # 4, 4.0, 4.0.1, 4.x
    (?:[.-](?:snapshot|alpha|beta|rc|m|final|ga|release)[.-]?\d*)?     # 4.0-RC1
    \+?
    (?![\w%/]|[.,:-]\d)
"""
# Work that breaks compatibility, and therefore waits for a release.
_BREAKING = (
    "remov(?:e|ed|al|ing)|delet(?:e|ed|ion)|drop(?:ped)?|make|renamed?|replaced?|chang(?:e|ed|ing)|"
    "move|merge|switch|revisit|reconsider|refactor|rework|rewrite|reimplement|clean|cleanup|rid|"
    "kill|nuke|deprecate|inline|hide|uncomment|unify|retire|flip|go(?:es)?[ ]away|planned|"
    "scheduled|slated|eliminate|seal|finali[sz]e|consolidate|collapse|unwrap|extract|reject"
)
_ACTIONS = (
    f"{_BREAKING}|use|fix|review|consider|implement|enable|disable|add|throw|default|convert|"
    "migrate|simplify|expose|revert|restore|split|extends?|return|turn|stop|update|becomes?"
)
_PLAN = rf"\b(?:{_ACTIONS}|will|should|shall|must|to be|(?:can|could|may|might)(?: \w+)? be)\b"
_MAX_PLAN_DISTANCE_WORDS = 10
_REMOVAL = r"\b(?:remov\w+|delet\w+|drop(?:ped)?|revisit|deprecate)"
_TAG = r"(?:todo|fixme|xxx)(?:[ ]?\([^()]*\))?[ :(\[-]*"
# Matches the text before the version, after `_strip_project_name`.
_CUE = rf"""(?x)
    # TODO for 4.0:, TODO [>=4.0]
    (?: (?P<tag> \b{_TAG} (?:(?:in|for|before|after|at|with|from|post)[ -]|>=?[ ]?)? )
      | {_REMOVAL} (?:\ (?:this|it|me|these|them))? (?:\ [\w-]+)?
        \ (?:by|with|from|at|on|as\ of|post)[ -]                            # remove this by 4.0
      | \b (?P<preposition>in|for|before|after|until|till|starting\ (?:with|from))\  # drop in 4.0
      | \b (?P<release> (?:once|when|after)\ (?:we\ )?
           (?:release|releasing|ship|reach|hit|cut|start\ (?:work\ )?on) )\  # once we release 4.0
      | \b (?P<condition>once|when)\                                        # once 4.0 is out
    )$
"""
_IS_RELEASED = (
    r" (?:(?:is|has been|gets) (?:released|out(?! of)|shipped)|ships|comes|lands|opens|starts)\b"
)
# After these, a version describes a state, not a planned change.
_STATE = r"""(?x) \b(?:
      (?<!be\ )(?:added|introduced|deprecated|changed|broken|implemented|renamed|moved)
    | fixed|back|already|release|version
    | new|bugs?|regression|available|present|exists?|existed|missing|works?|worked|fails?|failed
    | (?:un)?supported|defined|described|specified|written|created|stored|saved|used|as|like|than
    | only|not|even|results?|values?
    )\ $
"""
# "Removed in 2.0" is history, unlike "will be removed in 2.0".
_PAST_REMOVAL = r"(?<!be )(?<!to )(?<!ly )(?<!get )\b(?:removed|deleted|dropped) (?:\w+ ){1,2}$"
_PAST = r"\b(?:used to|was|were|did|been) (?:\S+ ){0,4}$"
# The version qualifies a comparison or a past event: "the same as X in", "changed its Y in".
_REFERENCE = r"""(?x) \b(?:
      same\ (?:\w+\ ){0,3}as | similar\ to | \w+ed\ (?:its|their)
    )\ (?:\w+\ ){1,3}$
"""
_TEMPORARY_MEASURE = r"""(?x) \b(?:
      temporar\w+|keep|kept|leave|stays?|remains?|wait\w*|postponed?|deferred|hack|workaround
    | needed|disabled|not|cannot|can't|don't
    )\b
"""
_PURPOSE = r"""(?x) \b(?:
      support|tests?|workaround|hack|compat\w*|needed|required|kept|here|check|case|handling|fix
    | fallback|shim|code|parser|schema|wait|sleep|constant
    )\ $
    | [(,]\ ?$                                 # an aside: "delegate to the old one, for 2.7"
"""
# Text that may follow the version. A noun makes it an amount or a format: 1.5 seconds, 2.0 files.
_ALLOWED_CONTINUATION = rf"""(?x)
      [ ]? (?: $ | [^\w ] )
    | [ ] (?: [A-Z][a-z] | (?i: (?:{_ACTIONS}|release|version|branch|or|and|but|so|as|since|because
        |when|once|after|if|unless|where|which|to|in|with|without|by|for|at|along|together|instead
        |is\ released|is\ out|we|this|these|it|the|all|see|will|maybe|too|do)\b ) )
"""
# The version is the subject of a statement, or the start of a range that has some feature.
_DESCRIPTION = r" (?:should|must|can|no|not|only|[a-z]{3,}ed|and (?:later|above|up|newer|higher))\b"
_LIBRARIES = (
    "java jdk jre jvm openjdk kotlin scala groovy android gradle maven spring boot hibernate "
    "jackson guava gson junit mockito lombok netty jetty tomcat kafka spark flink hadoop hive "
    "lucene elasticsearch grpc protobuf log4j slf4j okhttp jakarta servlet mysql postgres "
    "postgresql solr cassandra jersey camel quarkus micronaut aws azure oracle redis mongo "
    "mongodb http tls xml json api sdk"
)
_VENDORS = ("apache", "eclipse", "fasterxml", "google", "squareup", "jetbrains", "sourceforge")
_THIRD_PARTY_FAULT = r"\b(?:workaround|work around|bug|upgrad\w+|bump\w*|fix(?:es|ed)|regression)\b"


def find_milestone(text: str, package: str = "") -> str | None:
    """Return the version in `text`, without a `v`. A name before it must occur in `package`."""
    if not any(map(str.isdigit, text)):
        return None
    names = get_project_names(package)
    rejected_numbers = set()
    for version in re.finditer(_VERSION, text[:_MAX_TEXT_LENGTH]):
        before = text[max(0, version.start() - _CONTEXT_LENGTH) : version.start()].lower()
        after = text[version.end() : version.end() + _CONTEXT_LENGTH]
        number = version["number"].lower()
        stripped = _strip_project_name(before, names)
        is_named = bool(version["v"]) or stripped.count(" ") < before.count(" ")
        is_date_or_ticket = re.fullmatch(r"\d{3,}|20\d\d(?:\.\d+\.\d+|\.1\d)", number)
        if is_date_or_ticket or number in rejected_numbers or not (is_named or "." in number):
            continue
        # V2 more often names a format or an engine than a release.
        if version["v"] == "V" and "." not in number and not re.search("remov|delet|drop", before):
            continue
        stripped = stripped.removesuffix("the ")
        if _is_deferral(stripped, after) and not _is_library_version(stripped, after, names):
            return number
        # "Copied from Guava 33.0; remove once 33.0 is out" names one version twice.
        rejected_numbers.add(number)
    return None


def is_milestone_reached(milestone: str | None, release: str | None) -> bool:
    """Return whether `release` >= `milestone`. 4.0-SNAPSHOT counts as 4.0: the work can start."""
    required, current = parse_version(milestone or ""), parse_version(release or "")
    if required is None or current is None:
        return False
    return current + (0,) * len(required) >= required


def get_project_names(package: str) -> set[str]:
    """Return apache, commons, lang3 and lang for `org.apache.commons.lang3.time`."""
    parts = package.lower().split(".")
    is_commercial = parts[0] == "com"
    if parts[0] in ("com", "org", "net", "dev", "edu") or len(parts[0]) == 2:
        parts = parts[1:]
    if parts and parts[0] in _VENDORS:
        names = parts[: 3 if parts[1:2] in (["commons"], ["logging"]) else 2]
    elif is_commercial:
        # com.acme.shop is Acme's product, but com.acme.spring holds its code for Spring.
        names = [*parts[:1], *(part for part in parts[1:2] if part not in _LIBRARIES.split())]
    else:
        names = parts[:1]
    return {*names, *(name.rstrip("0123456789") for name in names)} - {""}


def _strip_project_name(before: str, names: Collection[str]) -> str:
    """Strip "version" and `names` from the end of `before`: "in apache tika " becomes "in "."""
    while word := re.search(r"(\w+)\.? $", before):
        if word[1] not in names and word[1] not in ("version", "ver", "release", "major", "next"):
            break
        if before.endswith("we release "):
            break
        before = before[: word.start()]
    return before


def _is_deferral(before: str, after: str) -> bool:
    """Return whether the text `before` and `after` a version defers work until that version."""
    cue = re.search(_CUE, before)
    if cue is None:
        return False
    if cue["condition"]:
        return bool(re.match(_IS_RELEASED, after))
    if not (re.match(_ALLOWED_CONTINUATION, after) or re.match(_IS_RELEASED, after)):
        return False
    if re.search(_PAST_REMOVAL, before) or re.match(_DESCRIPTION, after):
        return False
    if cue["tag"] and not (cue["tag"].endswith(("in ", "for ", "after ")) or after[:1] in ":)]"):
        # "TODO 4.0 rename" plans work, and "TODO 4.0 - this is broken" does not.
        words = after.partition(" |")[0].lower()
        return not re.search(r"\w", words) or bool(re.search(_PLAN, words))
    return not cue["preposition"] or _is_planned_work(
        before[: cue.start()], cue["preposition"], after
    )


def _is_planned_work(prefix: str, preposition: str, after: str) -> bool:
    """Return whether the sentence around `preposition` describes future work."""
    if preposition == "for" and re.search(_PURPOSE, prefix):
        return False
    sentence = re.split(r"[.!?] ", prefix)[-1]
    if preposition in ("until", "till"):
        is_past = re.search(r"\b(?:was|were|used|worked|did|didn't|up)\b", sentence)
        return not is_past and bool(re.search(_TEMPORARY_MEASURE, sentence))
    if re.search(_STATE, prefix) or re.search(_PAST, sentence) or re.search(_REFERENCE, sentence):
        return False
    # "Cannot remove it in 4.1" says when not to, and "cannot remove it before 5.0" says when.
    is_negated = re.search(r"(?:cannot|n't|\bnot) (?:\S+ ){1,3}$", sentence)
    if is_negated and preposition != "before":
        return False
    nearby_words = " ".join(sentence.split()[-_MAX_PLAN_DISTANCE_WORDS:])
    if not sentence.strip(" ([") or sentence.endswith(("; ", ", ")):
        nearby_words += " " + re.split(r"[.!?] ", after)[0].lower()
    if preposition == "for":
        return bool(re.search(rf"\b(?:{_BREAKING})\b", nearby_words))
    return bool(re.search(rf"\b(?:{_BREAKING})\b", sentence) or re.search(_PLAN, nearby_words))


def _is_library_version(before: str, after: str, names: Collection[str]) -> bool:
    """Return true for "works around a Jackson bug; remove in 2.16" or "in 2.16 of Jackson"."""
    libraries = set(_LIBRARIES.split()).difference(names)
    source = re.match(r"(?: release| version)? (?:of (?:the )?|\()?(\w+)", after.lower())
    if source and source[1] in libraries and not re.match(r" \(\w+ \d", after):
        return True
    if re.search(r"\b(?:upstream|library|driver|dependency)\b", before):
        return bool(re.search(_THIRD_PARTY_FAULT, before))
    mentions_library = not libraries.isdisjoint(re.findall(r"\w+", before))
    return mentions_library and bool(re.search(_THIRD_PARTY_FAULT, before))
