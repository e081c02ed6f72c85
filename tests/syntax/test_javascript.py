import pytest
from syntax_helpers import assert_enclosing_symbols, get_comment_texts, is_commented_code

from satdlint.syntax import get_language

SUFFIX = " // end\nf() /* next */"
SUFFIX_COMMENTS = ["// end", "/* next */"]


@pytest.mark.parametrize("path", ["a.js", "a.ts", "a.tsx"])
@pytest.mark.parametrize(
    "code",
    [
        "a = 'it\\'s // b' + \"/* c\"",
        "a = 'b \\\n // c'",
        "`a\n// b ${f(`// c ${{ d: '}' }.d}`)} \\` /* e`",
        r"a = /https?:\/\/.*/",
        "a.split(/[/*'\"]/)",
        "return /'/.test(a)",
        "a && !/'/.test(b)",
        "f(a => /`/)",
        "a;\n/'/.test(b)",
        "a / b",
        "a[0] / f(b) / 1./2",
        "a++ / 2",
        "a.in / 2",
        "size! / 2",
        "(a\n  / b)",
        "a < b && c<d && 1<<e",
        "f = <T,>(a: T) => a",
        "f = <T extends A>(a: T) => a",
        "type F = <T>(a: T) => void",
        "useState<A>(null)",
    ],
)
def test_lexer_finds_no_comment_in_literals(path, code):
    assert get_comment_texts(path, code + SUFFIX) == SUFFIX_COMMENTS


@pytest.mark.parametrize("path", ["a.js", "a.jsx", "a.tsx"])
@pytest.mark.parametrize(
    "code",
    [
        "a = <p>it's // text /* too</p>",
        "a = <a href=\"//b\\\" c='/*'>http://d<br/></a>",
        "return (\n  <>\n    // text\n    {a.map(b => <i key={b}>'</i>)}\n  </>\n)",
        "a = b ? <List<Item> c={1 / 2} /> : <Text>(optional) //</Text>",
    ],
)
def test_lexer_finds_no_comment_in_jsx_text(path, code):
    assert get_comment_texts(path, code + SUFFIX) == SUFFIX_COMMENTS


def test_lexer_reads_angle_brackets_as_cast_in_typescript():
    assert get_comment_texts("a.ts", "a = <Item>b" + SUFFIX) == SUFFIX_COMMENTS


def test_lexer_finds_and_joins_comments_inside_jsx_and_templates():
    source = "a = <p // b\n  // c\n  // d\n  e={f /* g */}>{/* h */}{`${i // j\n}`}</p>"
    expected = ["// b", "// c\n  // d", "/* g */", "/* h */", "// j"]
    assert get_comment_texts("a.jsx", source) == expected


@pytest.mark.parametrize(
    "line", ['f("a', "f('a", "f(`a", "a = /b", "a = /[", "{ return <p>a }", "a = <p", "a = <p>{"]
)
def test_lexer_finds_comments_after_unclosed_token(line):
    assert get_comment_texts("a.jsx", f"{line}\n// a\nf() // b") == ["// a", "// b"]


def test_find_enclosing_symbols_names_classes_functions_and_tests():
    assert_enclosing_symbols(
        "a.tsx",
        """// in nothing
export class Cache<K> extends Base {
  // in Cache
  /** in Cache.evict */
  @logged()
  async evict(key: K): Promise<void> {
    if (key) { /* in Cache.evict */ }
    keys.forEach((each) => { /* in Cache.evict */ });
  }
  onClick = (event: Event) => {
    // in Cache.onClick
  };
  get size() { /* in Cache.size */ }
}
const View: React.FC<Props> = ({ items }) => {
  const load = useCallback(async () => { /* in View.load */ }, []);
  return <p>{/* in View */}</p>;
};
function* walk() { /* in walk */ }
Cache.prototype.clear = function () { /* in clear */ };
const options = { parse: function (text) { /* in parse */ }, size: 1 /* in nothing */ };
describe("Cache", () => {
  it("evicts a key", async () => {
    // in Cache.evicts a key
  });
  // in Cache
});
// in nothing
""",
    )


@pytest.mark.parametrize("line", ["const hack = 1", "await cache.hack(key)", "<Hack size={1} />"])
def test_mask_commented_code_masks_statement(line):
    assert is_commented_code("a.jsx", line)


@pytest.mark.parametrize("line", ["let this hack go", "<p> is an ugly hack", "import is a hack"])
def test_mask_commented_code_keeps_sentence(line):
    assert not is_commented_code("a.jsx", line)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/main/webapp/app/cart.spec.ts", True),
        ("ui/Cart.test.tsx", True),
        ("ui/__tests__/cart.js", True),
        ("src/test/js/cart.js", True),
        ("src/main/webapp/app/cart.ts", False),
        ("ui/latest.js", False),
    ],
)
def test_is_test_file_follows_javascript_conventions(path, expected):
    assert get_language("typescript").is_test_file(path) == expected
