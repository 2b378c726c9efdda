import csv
import shutil

import pytest
from playwright.sync_api import Page, sync_playwright

from miner.cli.main import main
from tests.export.mined_folder import Doc, Link, random_docs, write_mined

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- $data"
FORMULA = '=SUM(1,"2") 🌊'
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if path is None:
        pytest.skip("install Chromium or Chrome to test the report in a browser")
    with sync_playwright() as playwright:
        # No name resolves, so the browser's own services reach nothing either.
        browser = playwright.chromium.launch(
            executable_path=path, args=["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    links = [
        Link(FORMULA, "however", f"It was|{MARKUP}", within_sentence=False),
        Link(f"It was, however, {MARKUP}", "for example", "Zebras left.", "implicit", False),
        Link("Zebras left.", "", "They are striped.", "entrel", False),
    ]
    text = f"{FORMULA} It was, however, {MARKUP} Zebras left. They are striped."
    docs = [Doc("@" + MARKUP, text, links, genre="+" + MARKUP), Doc("e", "", skipped="empty")]
    mined = write_mined(folder, random_docs(40), docs)
    assert main(["report", mined, "-o", str(folder / "report.html"), "--by", "genre"]) == 0
    return folder / "report.html"


@pytest.fixture
def page(browser, report):
    """Every test also checks that the page raised no error and asked for nothing but itself."""
    context = browser.new_context(offline=True)
    page, problems = context.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda r: r.url.startswith("file:") or problems.append(r.url))
    page.goto(report.as_uri())
    yield page
    context.close()
    assert problems == []


def saved(page: Page, section: str) -> list[dict[str, str]]:
    with page.expect_download() as download:
        page.click(f"#{section} .csv")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_mined_text_stays_text(page):
    page.fill("#search", "SUM onerror")
    marks = page.locator("#examples li mark")
    shown = [(mark.get_attribute("class"), mark.text_content()) for mark in marks.all()]
    assert shown == [
        ("arg1", FORMULA),
        ("arg2", "It was"),
        ("connective", "however"),
        ("arg2", MARKUP),
    ]
    assert MARKUP in page.inner_text("#comparison")
    assert page.locator("img").count() == 0
    assert page.title() == "Discourse relations in “mined”"
    (row,) = saved(page, "examples")
    assert (row["doc_id"], row["arg1"]) == ("'@" + MARKUP, "'" + FORMULA)
    assert row["arg2"] == f"It was {MARKUP}"
    assert "'+" + MARKUP in {row["genre"] for row in saved(page, "comparison")}


def test_the_tables_agree_with_each_other_and_with_their_csv(page):
    rates = {(row["type"], row["level"], row["sense"]): row for row in saved(page, "rates")}
    assert rates["all", "0", "all"]["relations"] == "123"
    cause = rates["all", "2", "Contingency.Cause"]
    shown = page.locator("#rates tr", has_text="Cause").locator(".rate").inner_text()
    assert shown == f"{float(cause['per_1000_words']):.1f}"
    assert sum(int(row["relations"]) for row in saved(page, "connectives")) == 123
    assert sum(int(row["relations"]) for row in saved(page, "confidence")) == 2 * 123
    assert {"fact": "Skipped: empty", "value": "1"} in saved(page, "run")


def test_a_cell_leads_to_its_examples(page):
    page.select_option("#level", "3")
    page.locator(".matrix tr", has_text="[for example]").locator("button").click()
    assert page.locator("#examples li .predicted").all_inner_texts() == ["for example"]
    page.select_option("#type", "entrel")
    assert "no connective" in page.inner_text("#connectives .body")
    assert page.locator("#examples .passage").all_inner_texts() == [
        "Zebras left. They are striped."
    ]


def test_a_cell_of_the_comparison_draws_its_sense(page):
    page.click("#profiles button[title^='Contingency.Cause in news']")
    assert page.input_value("#compared-sense") == "Contingency.Cause"
    rows = {(r["genre"], r["type"], r["sense"]): r for r in saved(page, "comparison")}
    shown = page.locator("#comparison .rates tr", has_text="news").locator(".count").inner_text()
    assert shown == rows["news", "all", "Contingency.Cause"]["relations"]


def test_a_phone_does_not_scroll_sideways(page):
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.locator("html").evaluate("html => html.scrollWidth") <= 340


def test_senses_of_another_inventory(tmp_path, page):
    names = ["Comparison", "Contingency.Pragmatic cause.Justification", "joint list"]
    docs = random_docs(10)
    for doc in docs:
        for link, name in zip(doc.links, names, strict=True):
            link.sense = name
    mined, report = write_mined(tmp_path, docs), tmp_path / "other.html"
    assert main(["report", mined, "-o", str(report), "--by", "genre"]) == 0
    page.goto(report.as_uri())
    for level in "132":
        page.select_option("#level", level)
        assert page.locator("#rates td.count").all_inner_texts() == ["30", "10", "10", "10"]
    headings = page.locator("#connectives .sense").all_inner_texts()
    assert headings == ["Pragmatic cause", "Comparison", "joint list"]
    page.locator("#connectives button[title*='Pragmatic cause']").first.click()
    assert set(page.locator("#examples li b").all_inner_texts()) == {names[1]}


def test_a_run_with_no_relation_has_a_report(tmp_path, page):
    mined = write_mined(tmp_path, [Doc("a", "", skipped="empty")])
    assert main(["report", mined, "-o", str(tmp_path / "empty.html")]) == 0
    page.goto((tmp_path / "empty.html").as_uri())
    assert page.locator("#headline dd").all_inner_texts()[:3] == ["0", "0", "0"]
    assert "no examples" in page.inner_text("#found")
