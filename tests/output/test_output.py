"""Tests the rendering of reports as text, Markdown and HTML."""

from selectolax.lexbor import LexborHTMLParser

from tweetlang.output.blocks import Figure, Heading, Items, Paragraph, Span, Table
from tweetlang.output.html import as_page
from tweetlang.output.markdown import as_markdown
from tweetlang.output.phrases import counted
from tweetlang.output.terminal import as_text

ROWS = [
    [Span("first", link="/runs/a b)"), "1,200"],
    [["second ", Span("run", "strong")], "7"],
    ["third", "1"],
]
TABLE = Figure("A plot", b"\x89PNG", [Table(["Run", "Posts"], ROWS, most=2, rest="runs")])
POST = "<b onclick=x>|*a*</b>\n\x1b[2J"


def test_a_table_beside_a_figure_is_shown_as_text_and_as_html():
    assert as_text([TABLE]).splitlines() == [
        "  Run         Posts",
        "  first       1,200",
        "  second run      7",
        "  Other runs: 1",
    ]
    page = LexborHTMLParser(as_page("Runs", [TABLE]))
    assert [cell.text() for cell in page.css("td.number")] == ["1,200", "7", "1"]
    assert page.css_first("details td").text() == "third"
    assert page.css_first("img").attributes["src"].startswith("data:image/png")


def test_markdown_keeps_links_bold_text_and_commands():
    blocks = [Items([row[0] for row in ROWS[:2]], True), Paragraph(["Run:", Span("ls *_a", "command")])]
    assert as_markdown(blocks) == "1. [first](/runs/a%20b%29)\n1. second **run**\n\nRun:\n\n    ls *_a"


def test_text_stays_text_in_every_block():
    blocks = [Heading(POST), Paragraph(POST), Items([POST]), Table([POST], [[Span(POST, "post")]])]
    assert "\x1b" not in as_text([*blocks, Paragraph(Span(POST, "command"))])
    assert not {"<", "*"} & set(as_markdown(blocks[1:3]))
    page = LexborHTMLParser(as_page(POST, [*blocks, Paragraph(Span(POST, "command")), Figure(POST, "")]))
    assert not page.css("b")
    assert page.css_first(".post").text() == POST


def test_a_count_agrees_with_its_noun():
    assert [counted(n, "post") for n in (0, 1, 2500)] == ["0 posts", "1 post", "2,500 posts"]
    assert counted(2, "post is", "posts are") == "2 posts are"
