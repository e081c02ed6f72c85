"""Word lists that distinguish a tag from an ordinary word by its context."""

TAG_PATTERN = r"(?:(?-i:^@?[A-Z]+|\bHACK)|\b(?i:todo|fixme|xxx))"
"""Matches the tag in a debt's text. A custom tag is recognized by starting that text."""


def parse_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = parse_word_set(
    "a an the each every another any my your his her its our their which whose"
)
# These can end a sentence too, as in "remove this" above a line that starts with a tag.
DETERMINERS = ARTICLES | parse_word_set("this that these those some no all one per")
# Between a determiner and a noun: "the given TODO".
ADJECTIVES = parse_word_set(
    "new old given specified single existing open active pending current selected requested found "
    "created updated deleted completed finished saved stored first last next same matching empty"
)
# "This is an ugly HACK" is a finding, whose text starts before its tag.
WORDS_BEFORE_NOUN = DETERMINERS | parse_word_set(
    "nothing of is ugly dirty big quick temporary horrible nasty little"
)
# "Sets the status to TODO".
WORDS_BEFORE_VALUE = parse_word_set("to of from in into")
# Nouns of a to-do application: "TODO item", "Todo repository".
TODO_APP_NOUNS = parse_word_set(
    "item items list lists entry entries entity entities repository service controller dto dao "
    "model object objects app application id ids title status state task tasks table resource "
    "column file endpoint endpoints instance creation deletion details mapper screen"
)
# Nouns of a program that analyzes comments: "counts TODO comments".
COMMENT_NOUNS = parse_word_set("comment comments tag tags marker markers")
MENTION_NOUNS = TODO_APP_NOUNS | COMMENT_NOUNS | parse_word_set("note notes")
# Predicates of a to-do item: "Todo was deleted".
STATE_VERBS = parse_word_set(
    "is was has belongs exists created updated deleted saved completed found"
)

# First words of a task note: an imperative, a question or a hedge.
TASK_WORDS = parse_word_set(
    "add adjust allow avoid cache call change check clarify clean cleanup combine consider convert "
    "create decide define delete deprecate determine disable do doc docs document don't drop "
    "enable enforce ensure explain expose extract figure fill find finish fix generalize get "
    "handle implement improve include introduce investigate javadoc keep log look make merge "
    "migrate move optimise optimize parse pass prevent provide put read refactor remove rename "
    "replace report resolve rethink return reuse review revisit rewrite see set simplify split "
    "support switch test tests think throw try uncomment unify update use validate verify write "
    "we i it it's this that's these those there same other should shouldn't could would can can't "
    "cannot must might need needs does doesn't won't why what how when once if maybe perhaps "
    "probably possibly ideally eventually currently later please better missing broken"
)

WORDS_BEFORE_PLACEHOLDER = WORDS_BEFORE_NOUN - parse_word_set(
    "this that ugly all one"
) | parse_word_set(
    "where form format pattern patterns like as to for in with from by and or named called name "
    "e g eg get set replace be letter letters last first next code value prefix suffix"
)
WORDS_AFTER_PLACEHOLDER = parse_word_set(
    "is are was being stands represents means denotes and or with to in will method methods"
)

# In Spanish and Portuguese, "todo" means "all". None of these words is common in English.
IBERIAN_VERBS = parse_word_set(
    "es é está esta son são ha foi fue va vai sale debe deve tiene tem puede pode queda fica "
    "precisa necesita possui funciona será"
)
IBERIAN_WORDS = IBERIAN_VERBS | parse_word_set(
    "el la lo los las que de del en un una uno para por con esto este ese eso esse isso isto um "
    "uma em com não ya se su seu si bien bem listo certo correcto mundo aquí aqui sobre pero "
    "cuando quando ser dia día objeto archivo arquivo"
)
ENGLISH_WORDS = TASK_WORDS | parse_word_set(
    "the to of is are be in for with not and or on also into undo redo go data java extra schema "
    "info demo meta lambda auto"
) - {"do"}
