"""The report in a real browser."""

import pytest
from playwright.sync_api import expect

from csasr.cli.main import main
from tests.report.cases import SECONDS, Case, write_run

CASES = [
    Case("मेरा loan due है", "मेरा phone है", "asha", 7, "gsm"),
    Case("card बंद", "cart बंद", "ravi", 12, "gsm"),
    Case("thank you", "thank you", "ravi"),
]


@pytest.fixture
def show(page, tmp_path):
    """Open the report of these arguments. It must ask for nothing but its own file."""
    out, requests = tmp_path / "report.html", []
    page.on("request", lambda request: requests.append(request.url))

    def show(*arguments):
        assert main(["report", *map(str, arguments), "--out", str(out)]) == 0
        page.goto(out.as_uri())
        return page.locator(".set:visible")

    yield show
    assert {url for url in requests if not url.startswith("data:")} == {out.as_uri()}


def cells(table):
    return [row.split() for row in table.locator("tbody tr").all_inner_texts()]


def test_one_run(page, show, tmp_path):
    shown = show(write_run(tmp_path / "run", CASES))
    assert shown.locator(".figures b").first.inner_text() == "37.5%"
    languages = shown.get_by_role("table", name="MER by language")
    assert cells(languages) == [["en", "60.0", "5"], ["hi", "0.0", "3"]]
    bar = languages.locator(".bar").first
    assert bar.locator("span").bounding_box()["x"] == bar.bounding_box()["x"]
    assert shown.locator("article h3").all_inner_texts() == ["u00000", "u00001"]

    worst = shown.locator("article").first
    assert worst.locator(".wrong").count() == 2
    assert worst.locator(".graph").last.locator(".box.best small").all_inner_texts() == ["0.73"] * 3
    peaks = worst.locator(".track polygon").evaluate_all(
        "all => all.map(shape => [10, 40].map(x => shape.isPointInFill(new DOMPoint(x, 50))))"
    )
    assert worst.locator(".track b").all_inner_texts() == ["en", "hi"]
    assert peaks == [[False, True], [True, False]]
    expect(page.locator("#training")).to_contain_text("1.25 at epoch 2")
    expect(page.locator("#training")).to_contain_text("37.5 at LM scale 1")

    audio, timeline = worst.locator("audio"), worst.locator("[data-scale]")
    timeline.click(position={"x": 1.5 * int(timeline.get_attribute("data-scale")), "y": 5})
    expect(audio).to_have_js_property("ended", True)
    played = audio.evaluate("audio => [audio.played.start(0), audio.duration]")
    assert played == pytest.approx([1.5, SECONDS], abs=0.1)

    page.get_by_role("button", name="dev").press("Enter")
    expect(shown.locator("h2").first).to_have_text("Errors on dev")
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_two_runs_and_a_method_without_lattices(page, show, tmp_path):
    later = [Case(CASES[0].ref, CASES[0].ref), CASES[1], Case("thank you", "thank")]
    first = write_run(tmp_path / "a" / "run", CASES, {"lm": {"order": 3}, "same": 1})
    second = write_run(tmp_path / "b" / "run", [*later, Case("new", "")], {"lm": {}, "same": 1})
    shown = show(first, second, "--other-method", "cascade", "--no-audio", "--set", "test")
    assert shown.locator(".figures b").all_inner_texts() == ["37.5%", "25.0%", "−12.5", "1 / 1"]
    expect(shown).to_contain_text("differ in their ids or words: 1")
    assert shown.locator("h2:has-text('Utterances'), article h3").all_inner_texts() == [
        *("Utterances that got worse", "u00002", "Utterances that got better", "u00000"),
        "u00001",
    ]
    expect(shown.locator("article").first).to_contain_text("B: This method makes no lattice")
    assert "audio/mpeg" not in page.content()
    assert page.title() == "csasr: a/run against b/run"
    page.get_by_text("Settings that differ: 1").press("Enter")
    assert cells(page.locator("header table")) == [["lm.order", "3", "unset"]]


def test_names_and_words_stay_text(page, show, tmp_path):
    text = "\"'></title></script><img/src=x/onerror=alert(1)>{{7*7}}&amp;"
    cases = [Case("my loan", f"my {text}", f"{text}{n}", 3, text, f"{text}{n}") for n in range(11)]
    shown = show(write_run(tmp_path / "<b>run", cases))
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 1
    assert page.title() == "csasr: <b>run"
    assert shown.locator("article h3").first.inner_text() == f"{text}0"
    assert text in shown.locator("article").first.locator(".box .word").all_inner_texts()
    assert cells(shown.get_by_role("table", name="MER by codec"))[0][0] == text
    assert shown.locator("details tbody th").first.text_content() == f"{text}0"


def contrast(first, second):
    """WCAG 2's ratio, of two colours such as `rgb(1, 2, 3)`."""

    def luminance(colour):
        parts = [int(part) / 255 for part in colour[4:-1].split(",")]
        red, green, blue = (
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    low, high = sorted(map(luminance, (first, second)))
    return (high + 0.05) / (low + 0.05)


def test_each_of_many_languages_is_legible_and_has_its_own_look(page, show, tmp_path):
    index = write_run(tmp_path / "run", [Case("ok", "no")] * 12) / "exp" / "results" / "run.json"
    text = index.read_text()
    for number in range(24):
        text = text.replace(
            '"languages":["en"]', f'"languages":["q{"abcdefghijkl"[number % 12]}"]', 1
        )
    index.write_text(text)
    words = show(tmp_path / "run").get_by_role("table", name="MER by language").locator(".word")
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        styles = words.evaluate_all(
            "all => all.map(getComputedStyle).map(s => [s.color, s.textDecorationStyle])"
        )
        assert len(set(map(tuple, styles))) == 12
        assert len({stroke for _, stroke in styles[:5]}) == 5
        for shaded in ".card", ".wrong":
            behind = page.locator(shaded).first.evaluate("e => getComputedStyle(e).backgroundColor")
            assert min(contrast(colour, behind) for colour, _ in styles) >= 4.5
