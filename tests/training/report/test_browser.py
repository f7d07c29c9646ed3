"""The pages in Chromium: on a desk, on a phone, in the dark and on paper."""

import io
import re
import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
pypdf = pytest.importorskip("pypdf", reason="pypdf is not installed")

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

DESK, PHONE, A4 = (1280, 800), (360, 740), (688, 1017)  # A4 is less its margins
CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll('.table')]
    .filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText.slice(0, 60))"""
SMALLEST_CHART_TEXT = """() => Math.min(...[...document.querySelectorAll('svg text')].map(text => {
    const {a, b} = text.getScreenCTM();
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
}))"""
COLOURS = """selector => [...document.querySelectorAll(selector)].map(element => {
    let box = element;
    while (getComputedStyle(box).backgroundColor == 'rgba(0, 0, 0, 0)') box = box.parentElement;
    const style = getComputedStyle(element);
    const ink = element instanceof SVGElement ? style.fill : style.color;
    return [ink, getComputedStyle(box).backgroundColor];
})"""


@pytest.fixture(scope="module")
def tab():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def visit(tab, written):
    def go(case, size=DESK, media="screen", theme="light"):
        tab.set_viewport_size({"width": size[0], "height": size[1]})
        tab.emulate_media(media=media, color_scheme=theme)
        tab.goto((written(case).folder / "report.html").as_uri())
        return tab

    return go


def bottom(element):
    box = element.bounding_box()
    return box["y"] + box["height"]


def luminance(colour):
    red, green, blue = ((int(part) / 255) ** 2.2 for part in re.findall(r"\d+", colour)[:3])
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_the_first_screen_has_the_verdict_the_fixes_and_the_mistakes(visit):
    page = visit("one")
    for selector in ".verdict >> nth=-1", "ol li >> nth=-1", "table >> nth=0", "ul li >> nth=0":
        assert bottom(page.locator(selector)) < DESK[1], selector


def test_a_class_opens_with_its_ranking_and_its_broken_entries_and_links_to_each(visit):
    page = visit("class")
    assert page.locator(".verdict").count() == 1
    links = page.locator("a").all()
    assert all(bottom(link) < DESK[1] for link in links)
    names = {link.inner_text() for link in links}
    assert len(names) == 6
    for name in "pupil-0", "<b> #1?":
        visit("class").get_by_role("link", name=name).first.click()
        assert page.locator("h1").inner_text() == name and page.title().startswith(name)


def test_a_name_among_a_few_leads_to_its_section(visit):
    page = visit("few")
    page.get_by_role("link", name="small").click()
    assert page.locator(":target").inner_text() == "small"


@pytest.mark.parametrize("case", ["one", "few", "class", "dice", "night", "solo"])
def test_nothing_is_cut_off_on_a_phone_a_tablet_or_paper(visit, case):
    page = visit(case, PHONE)
    assert page.evaluate(CUT_OFF) == [] and page.evaluate(SMALLEST_CHART_TEXT) >= 11
    for width in 710, 840, 965:  # just past each change of layout
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT_OFF) == [], width
    assert visit(case, A4, "print").evaluate(CUT_OFF) == []


@pytest.mark.parametrize(
    ("media", "theme", "dark"),
    [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)],
)
def test_text_stands_out_in_each_theme_and_paper_stays_white(visit, media, theme, dark):
    pairs = visit("few", DESK, media, theme).evaluate(COLOURS, "h1, p, th, td, a, svg text")
    for ink, paper in {tuple(map(luminance, pair)) for pair in pairs}:
        assert (paper < 0.1) if dark else (paper > 0.8)
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) > 4.5


def test_on_paper_captions_stay_with_charts_and_headings_with_what_follows(visit):
    page = visit("few", A4, "print")
    headings = page.locator("h2, h3").all_inner_texts()
    sheets = pypdf.PdfReader(io.BytesIO(page.pdf(format="A4"))).pages
    charts = 0
    for sheet in sheets:
        lines = {}
        sheet.extract_text(
            visitor_text=lambda text, ctm, tm, *_, lines=lines: lines.setdefault(
                round(ctm[5] + ctm[3] * tm[5]), []
            ).append(text)
        )
        rows = [" ".join("".join(lines[y]).split()) for y in sorted(lines, reverse=True)]
        rows = list(filter(None, rows))
        assert rows[-1] not in headings
        text = " ".join(rows)
        axes = sum(row.count("cargo") for row in rows if not row.replace("cargo", "").strip())
        assert len(re.findall(r"(?:One|Two) throws? left", text)) == axes
        charts += axes
    assert len(sheets) > 3 and charts == page.locator("figure.strategy").count() == 16


def test_wherever_a_sheet_ends_the_strategy_heading_stays_with_its_charts(visit):
    page = visit("one", A4, "print")
    top = page.get_by_role("heading", name="Strategy").bounding_box()["y"]
    for room in 100, 300:  # for the heading and its note, and for the first charts too
        page.evaluate("px => document.body.style.paddingTop = px + 'px'", A4[1] - top - room)
        sheets = pypdf.PdfReader(io.BytesIO(page.pdf(format="A4", page_ranges="1-2"))).pages
        [text] = (text for sheet in sheets if "Strategy" in (text := sheet.extract_text()))
        assert text.count("Two throws left") == 4, room
