import random
import textwrap

import pytest
from helpers import create_java_comment

from satdlint.detection.classifiers import load_classifier
from satdlint.detection.detector import DebtDetector
from satdlint.detection.tags import TagFinder


def find_tag_names(detector, comment):
    return [
        span.tag for span in detector.find_debt_spans([create_java_comment(comment)]) if span.tag
    ]


@pytest.mark.parametrize(
    ("comment", "tag"),
    [
        ("// TODO", "TODO"),
        ("//TODO", "TODO"),
        ("/*TODO*/", "TODO"),
        ("/**TODO*/", "TODO"),
        ("// TODO(ann): later", "TODO"),
        ("// TODO(): later", "TODO"),
        ("// TODO-123 later", "TODO"),
        ("// TODONOW check this", "TODO"),
        ("// TO-DO: later", "TODO"),
        ("// Sums. To do: overflow", "TODO"),
        ("// FIX ME: wrong sign", "FIXME"),
        ("// [TODO] later", "TODO"),
        ("// TODO.", "TODO"),
        ("// todo: later", "TODO"),
        ("// todo later", "TODO"),
        ("// ToDo - later", "TODO"),
        ("// todo de-duplicate these", "TODO"),
        ("// sum them, todo: overflow", "TODO"),
        ("// sum them, fixme(bob) overflow", "FIXME"),
        ("// sum them\n// todo check overflow", "TODO"),
        ("/** Sums.\n * @todo overflow\n */", "TODO"),
        ("/// TODO overflow", "TODO"),
        ("// FIXME", "FIXME"),
        ("// Fixme!", "FIXME"),
        ("// XXX", "XXX"),
        ("// XXX why?", "XXX"),
        ("// xxx: why?", "XXX"),
        ("// sums twice XXX", "XXX"),
        ("// sums twice. XXX is it needed?", "XXX"),
        ("/* sums\n * XXX: twice */", "XXX"),
        ("// XXX/TODO twice", "XXX"),
        ("// HACK", "HACK"),
        ("// hack to keep the order", "HACK"),
        ("// this is a HACK for the parser", "HACK"),
        ("// TODO revisar el texto", "TODO"),
        ("// todo: revisar el texto", "TODO"),
        ("// TODO\u68c0\u67e5", "TODO"),
        ("// \u68c0\u67e5todo\uff1a\u68c0\u67e5", "TODO"),
        ("// TODO call close();", "TODO"),
        ("// close(); // TODO twice", "TODO"),
        ("// don't TODO: isn't", "TODO"),
        ('// a 5" disk TODO: check', "TODO"),
        ('// if (c == \'"\') TODO: check "x"', "TODO"),
        ("/** {@code unclosed TODO: check */", "TODO"),
        ("/* Copyright 2020 Acme. All rights reserved.\n * TODO: choose a licence */", "TODO"),
        ("/* TODO unclosed", "TODO"),
        ("// TODO EL expressions are not evaluated", "TODO"),
        ("// TODO LOS checks ignore walls", "TODO"),
        ("// XXX-bob: handle overflow", "XXX"),
        ("// XXX-kim handle overflow", "XXX"),
        ("// TODO1: handle overflow", "TODO"),
        ("// FIXME2 handle overflow", "FIXME"),
        ("// todonow: check this", "TODO"),
        ("// TODO_LATER: check this", "TODO"),
        ("// todo-kim: check this", "TODO"),
        ("// BUG: SHOP-846 retry is ignored", "BUG"),
        ("// BUG(SHOP-846): retry is ignored", "BUG"),
        ("// BUG: 32-bit sums overflow", "BUG"),
        ("// TODO: end the session on logout", "TODO"),
        ("// FIXME: end (exclusive) is off by one", "FIXME"),
        ("// TODO END-TO-END tests", "TODO"),
        ("// BUG: the cache returns stale rows", "BUG"),
        ("// Reads it.\n// BUG(kim): stale rows", "BUG"),
        ("// Todo configurable region", "TODO"),
        ("// todo list all users", "TODO"),
        ("// todo id should be checked", "TODO"),
        ("/** Todo add an example. */", "TODO"),
        ("/** todo pagination */", "TODO"),
        ("// Todo validar la entrada", "TODO"),
        ("// a rough guess, todo parse the signature", "TODO"),
        ("// remove this\n// TODO list the causes", "TODO"),
        ("// plan A\n// TODO handle plan B", "TODO"),
        ("// TODO: UI: BUG: the row stays", "TODO"),
        ("// XXXjoe: overflow", "XXX"),
        ("// TODO el expressions are not evaluated", "TODO"),
        ("// Todo kafka consumer retries", "TODO"),
        ("// which is sort of a TODO", "TODO"),
        ("// reads from here on\n// todo for testing only", "TODO"),
        ("// nothing new\n// TODO pagination", "TODO"),
        ("// Leaving that as a TODO.", "TODO"),
        ("/** @param a TODO */", "TODO"),
        ("// keeps the prefix mapping TODO add more", "TODO"),
    ],
)
def test_find_debt_spans_reports_tag(detector, comment, tag):
    assert find_tag_names(detector, comment) == [tag]


@pytest.mark.parametrize(
    "comment",
    [
        "// TodoList holds them",
        "// calls toDouble",
        "// the getXXX methods",
        "// formats as 0.xxx",
        "// M\u00e9todo principal",
        "// reads TODO_FILE",
        "// see Status.TODO",
        "// todo.add(item);",
        "// todo = new ArrayList<>();",
        "// opens TODO.txt",
        "// adds it to the todo list",
        "// adds it to the\n// todo list",
        "// todo-list entries",
        "// the date pattern XXX",
        "// fails with: not open to unnamed module @xxx",
        "// the date pattern\n// XXX gives the offset",
        "// yyyy-MM-dd HH:mm:ss XXX",
        "// a number of the form XXX-XXX-XXXX",
        "// XXX-XX-XXXX is the format",
        "// where XXX is the name",
        "// /users/XXX/home",
        "// expands ${XXX} and <XXX>",
        '// looks for "TODO" in the text',
        '// prints "TODO: later"',
        "// looks for 'FIXME' and `HACK`",
        "/** Finds {@code TODO} and {@link Tag#FIXME}. */",
        "/** Uses <code>XXX</code>. */",
        "/** <pre>{@code\n * if (x) {\n *   // TODO: yours\n * }\n * }</pre> */",
        "// see https://example.org/wiki/TODO",
        "// todo el texto se guarda",
        "// Todo bien",
        "// Todo o conte\u00fado \u00e9 salvo",
        "// guarda todo el texto",
        "// guarda\n// todo el texto",
        "// eso es todo: fin",
        "// a life hack for users",
    ],
)
def test_find_debt_spans_reports_no_tag_in_name_placeholder_or_quotation(detector, comment):
    assert find_tag_names(detector, comment) == []


@pytest.mark.parametrize(
    ("custom_tag", "comment", "tag"),
    [
        ("debt", "// DEBT: two caches", "DEBT"),
        ("REVISIT", "// revisit(ann) caches", "REVISIT"),
        ("@tech-debt", "/** Sums.\n * @tech-debt caches */", "TECH-DEBT"),
        ("TO DO", "// TO DO caches", "TO DO"),
        ("???", "// ??? caches", "???"),
        ("!!!", "// caches !!!", "!!!"),
    ],
)
class TestCustomTags:
    @pytest.fixture
    def detector(self, debt_model, custom_tag, comment, tag):
        return DebtDetector(load_classifier(debt_model), [custom_tag])

    def test_find_debt_spans_reports_custom_tag(self, detector, comment, tag):
        assert find_tag_names(detector, comment) == [tag]

    def test_find_debt_spans_still_reports_built_in_tag(self, detector):
        assert find_tag_names(detector, "// TODO") == ["TODO"]

    def test_find_debt_spans_ignores_custom_tag_in_prose(self, detector):
        assert find_tag_names(detector, "// pays the debt of INDEBTED users") == []


def test_find_debt_spans_reports_tag_at_maximum_threshold(debt_model):
    detector = DebtDetector(load_classifier(debt_model), min_confidence=1.0)
    assert find_tag_names(detector, "// TODO") == ["TODO"]


@pytest.mark.parametrize(
    "comment",
    [
        "/** Todo repository. */",
        "/** Todo item shown in the list. */",
        "/** Todo with a due date. */",
        "/** Todo business logic. */",
        "/** ToDo entity. */",
        "// Todo controller",
        "// Todo was deleted",
        "/** Updates this TODO. */",
        "/** Status: TODO, IN_PROGRESS or DONE. */",
        "/** Finds TODO and FIXME comments in a file. */",
        "// Se borra todo: usuarios y pedidos",
        "/** Creates a new TODO item. */",
        "/** Returns all TODO items. */",
        "/** Deletes the given TODO. */",
        "// Sets the status to TODO.",
        "/** Counts TODO comments. */",
        "/** @param todo the task to save */",
        "// calls toDo() first",
        "// calls TODO() first",
        "// saves the todo(s)",
        "// todoId: the key",
        "// TodoList: holds them",
        "// todos: the open ones",
        "// Todo usuário tem um nome",
        "// Todo queda en memoria.",
        "// Todo pedido requiere cliente",
        "// Todo lugar tem nome",
        "// Si falla, se revierte todo.",
        "// Si falla, se revierte TODO.",
        "// TODO EL TEXTO SE GUARDA",
        "// Me\u0301todo nuevo",
        "/** M&eacute;todo nuevo. */",
        "// BUG 4711: stale rows",
        "// BUG FIX: reads the header first",
        "// BUG: Diagnostic contains: long",
        "// DEBUG: prints the rows",
    ],
)
def test_find_debt_spans_ignores_tag_used_as_ordinary_word(detector, comment):
    assert detector.find_debt_spans([create_java_comment(comment)]) == []


@pytest.mark.parametrize(
    "sentence",
    [
        "Marks each todo as read.",
        "Creates a new TODO item for the user.",
        "Lists all todo items by date.",
        "Users get one todo per day and sort by todo status.",
        "Guarda todo el texto en memoria.",
        "Si falla, se revierte todo.",
        "Mails the user's todo if it is late.",
    ],
)
def test_find_debt_spans_ignores_todo_noun_at_any_wrap_width(detector, sentence):
    for width in range(4, len(sentence)):
        lines = textwrap.wrap(sentence, width, break_long_words=False)
        for comment in ("// " + "\n// ".join(lines), "/** " + "\n * ".join(lines) + " */"):
            assert detector.find_debt_spans([create_java_comment(comment)]) == [], comment


@pytest.fixture(scope="module")
def random_tags():
    """The finder, and each tag that it finds in seeded texts, with that text."""
    finder, rng = TagFinder(["TO DO", "???"]), random.Random(0)
    tokens = ["todo", "TODO", "FixMe", "XXX", "BUG", "hack", "to  do", "???", "el", "a", "\u0130"]
    tokens += [*" \n\t:(-@.1/", "\xa0", "\0"]
    pairs = []
    for _ in range(3000):
        text = "".join(rng.choices(tokens, k=rng.randint(1, 6)))
        pairs += [
            (text, tag)
            for tag in finder.find_tags(
                text, create_java_comment("/** */" if rng.random() < 0.5 else "//")
            )
        ]
    assert pairs
    return finder, pairs


def test_may_have_tag_accepts_every_text_with_tag(random_tags):
    finder, pairs = random_tags
    assert [text for text, _ in pairs if not finder.may_have_tag(text)] == []


def test_find_tags_returns_span_that_starts_with_tag_name(random_tags):
    for text, tag in random_tags[1]:
        assert " ".join(text[tag.start : tag.end].upper().split()).lstrip("@").startswith(tag.name)


@pytest.mark.parametrize(
    "comment",
    ["// What is left to do: nothing", "// All it has\n// to do: sum", "// Todo creation"],
)
def test_find_debt_spans_reports_no_tag_in_ordinary_phrase(detector, comment):
    assert find_tag_names(detector, comment) == []
