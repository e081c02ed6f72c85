import pytest
from syntax_helpers import assert_enclosing_symbols, get_comment_texts, is_commented_code

from satdlint.syntax.document import Document


@pytest.mark.parametrize(
    "markup",
    ["<a><![CDATA[ ]> <!-- no --> ]]></a>", "<a>// no /* it's \"</a>"],
)
def test_lexer_finds_no_comment_in_text_or_cdata(markup):
    assert get_comment_texts("pom.xml", f"{markup}<!-- a > b -->") == ["<!-- a > b -->"]


def test_lexer_finds_empty_and_unclosed_comments():
    expected = ["<!---->", "<!--> <![CDATA[ -->", "<!-- open <a>"]
    assert get_comment_texts("pom.xml", "".join(expected)) == expected


def test_comment_body_blanks_delimiters_and_margins():
    (comment,) = Document("pom.xml", "<!--- a\n  ~ b\n  | c --->").comments
    assert comment.body == "      a\n    b\n    c     "


def test_find_enclosing_symbols_names_sections_and_ids():
    assert_enclosing_symbols(
        "pom.xml",
        """<?xml version="1.0"?><!-- in nothing -->
<project xmlns="http://a/b">
  <artifactId>shop</artifactId><!-- in nothing -->
  <properties><skip/><!-- in properties --></properties>
  <profiles><profile><id>release</id><build><plugins><plugin>
    <!-- in profiles.release.maven-jar-plugin -->
    <artifactId>maven-jar-plugin</artifactId>
  </plugin><!-- in profiles.release --></plugins></build></profile></profiles>
  <build><!-- in build -->""",
    )


def test_mask_commented_code_masks_element():
    assert is_commented_code("pom.xml", "<artifactId>ugly-hack</artifactId>")


def test_mask_commented_code_keeps_sentence_that_starts_with_tag():
    assert not is_commented_code("pom.xml", "<optional> is an ugly hack")
