"""The report, opened in a real browser."""

import pytest

import treec
from tests.support import need_module, need_program, run_treec
from tests.view.models import CANCER, HOSTILE, HOSTILE_LABEL, TRIAGE, counted_tree, full_tree
from treec.audit.comparison import Tally
from treec.audit.verify import Verification
from treec.view.diagram import ACCENT

need_module("pygraphviz")
need_module("matplotlib")


@pytest.fixture(scope="module")
def browser():
    need_module("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=need_program("chromium"))
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report offline, and fails the test if it raises an error or asks for any other file."""
    page, trouble, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith(("data:", path.as_uri())) or trouble.append(request.url))

    def open_report(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert trouble == []


def lit_texts(page):
    return page.locator("#picture .on text").all_text_contents()


def test_clicking_a_rule_highlights_its_path(visit):
    page = visit(treec.report(counted_tree(), verify=False))
    rules = page.locator("#rules tbody tr")
    rules.nth(1).click()
    assert {"x", "> 2.5", "y", "≤ 7", "rule 2"} <= {*lit_texts(page)}
    assert not {"≤ 2.5", "> 7", "rule 1", "rule 3"} & {*lit_texts(page)}
    stroke = page.locator("#picture .edge.on path").first.evaluate("path => getComputedStyle(path).stroke")
    assert stroke == f"rgb{tuple(bytes.fromhex(ACCENT[1:]))}"
    rules.nth(0).press("Enter")
    assert "rule 1" in lit_texts(page) and "rule 2" not in lit_texts(page)
    rules.nth(0).click()
    assert lit_texts(page) == []


def test_a_rule_below_the_cut_is_traced_as_far_as_it_is_drawn(visit):
    page = visit(treec.report(full_tree(4), depth=2, verify=False))
    page.locator("#rules tbody tr").last.click()
    assert sorted(text for text in lit_texts(page) if text[0] in "x…") == ["x0", "x1", "… 4 leaves"]


def test_search_keeps_the_rules_that_hold_every_word(visit):
    page = visit(treec.report(treec.parse(TRIAGE), verify=False))
    page.fill("#search", "NORTH observe")
    assert page.locator("#rules tbody tr:visible td:first-child").all_text_contents() == ["2"]
    assert page.inner_text("#count") == "1 of 3"
    assert "gap" in page.inner_text("#findings") and "failed" in page.inner_text(".cards")


def test_labels_stay_text(visit):
    data = {"体温": [40, 36], "=1+1 <b>$x^$": ["a", "b"], "truth": ["隔离", HOSTILE_LABEL]}
    page = visit(treec.report(treec.parse(HOSTILE), data=data, target="truth", verify=False))
    assert page.evaluate("window.hacked") is None
    assert (page.locator("script").count(), page.locator("img:not([alt])").count()) == (1, 0)
    assert page.inner_text("h1") == "<img src=x onerror=window.hacked=1>"
    assert HOSTILE_LABEL in page.inner_text("#rules") and HOSTILE_LABEL in page.inner_text("#metrics")
    page.fill("#search", "隔离")
    page.locator("#rules tbody tr:visible").click()
    assert {"体温", "隔离"} <= {*lit_texts(page)}


def test_the_command_reports_on_a_learned_tree(visit, tmp_path):
    model = treec.learn(CANCER, target="class", ignore=["id"])
    model.save(tmp_path / "model.json")
    done = run_treec("report", tmp_path / "model.json", "--data", "-", stdin=CANCER.read_text())
    page = visit(done.stdout)
    assert page.locator("#rules tbody tr").count() == len(model.rules())
    assert f"{treec.evaluate(model, CANCER).accuracy:.1%}" in page.inner_text(".cards")
    assert page.eval_on_selector_all("img", "all => all.map(img => img.naturalWidth > 0)") == [True] * 3
    assert "0 mismatches" in page.locator("#verification tr", has_text="sqlite").inner_text()


def test_a_mismatch_is_shown_as_a_failure(visit, monkeypatch):
    monkeypatch.setattr("treec.view.report.verify", lambda *_: Verification((Tally("bash", rows=9, mismatches=2),)))
    page = visit(treec.report(counted_tree()))
    assert page.inner_text("a[href='#verification'] b") == "failed"
    assert "9 rows, 2 mismatches" in page.inner_text("#verification")


def test_without_the_extra_the_tree_is_text(visit, monkeypatch):
    monkeypatch.setattr("treec.view.report.find_spec", lambda _: None)
    page = visit(treec.report(counted_tree(), verify=False))
    page.locator("#rules tbody tr").first.click()
    assert "├─ x <= 2.5" in page.inner_text("#picture")
