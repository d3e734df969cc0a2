from selectolax.lexbor import LexborHTMLParser

from tweetlang.output.blocks import Beside, Command, Figure, Heading, Items, Paragraph, Span, Table
from tweetlang.output.html import as_page
from tweetlang.output.markdown import as_markdown
from tweetlang.output.phrases import counted
from tweetlang.output.terminal import as_text

ROWS = [
    [Span("first", link="/runs/a b)"), "1,200"],
    [["second ", Span("run", "strong")], "7"],
    ["third", "1"],
]
TABLE = Beside([Table(["Run", "Posts"], ROWS, most=2, rest="runs")], Figure("A plot", b"\x89PNG"))
POST = "<b onclick=x>|*a*</b>\n\x1b[2J"


def test_one_table_is_shown_in_three_ways():
    assert as_text([TABLE]).splitlines() == [
        "  Run         Posts",
        "  first       1,200",
        "  second run      7",
        "  Other runs: 1",
    ]
    assert as_markdown([TABLE]).splitlines()[:4] == [
        "| Run | Posts |",
        "| --- | --: |",
        "| [first](/runs/a%20b%29) | 1,200 |",
        "| second **run** | 7 |",
    ]
    page = LexborHTMLParser(as_page("Runs", [TABLE]))
    assert [cell.text() for cell in page.css("td.number")] == ["1,200", "7", "1"]
    assert page.css_first("details td").text() == "third"
    assert page.css_first("img").attributes["src"].startswith("data:image/png")


def test_text_stays_text_in_every_block():
    blocks = [Heading(POST), Paragraph(POST), Items([POST]), Table([POST], [[Span(POST, "post")]])]
    assert "\x1b" not in as_text([*blocks, Command(POST, POST)])
    assert not {"<", "*"} & set(as_markdown(blocks))
    page = LexborHTMLParser(as_page(POST, [*blocks, Command(POST, POST), Figure(POST, "")]))
    assert not page.css("b")
    assert page.css_first(".post").text() == POST


def test_a_count_agrees_with_its_noun():
    assert [counted(n, "post") for n in (0, 1, 2500)] == ["0 posts", "1 post", "2,500 posts"]
    assert counted(2, "post is", "posts are") == "2 posts are"
