"""`report.html`, in a real browser."""

import shutil

import pytest

from bench import run
from bench.metrics import BLEU, IoU, Metric, Novelty
from bench.report import write_report
from bench.systems import Copy, Generation, Reference
from support import Pairs, Scripted, leaderboard, read_csv

HOSTILE = ["=1+1", "</script><script>document.title='ran'</script>", "${x} <img src=x> $&"]
SOURCES = [*HOSTILE, *(f"the red fox number {i} runs home" for i in range(27))]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def in_browser(test):
    return pytest.mark.large(pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")(test))


class WithContexts(Scripted):
    name = "<b>mine</b>"

    def generate(self, examples, seed):
        self.script = lambda s: [s.replace("red", "brown"), s.replace("runs home", "sits"), "no"]
        details = {"right": {"top_p": 0.5, "contexts": [{"text": "<i>later</i>", "weight": 0.75}]}}
        return [Generation(g.candidates, details) for g in super().generate(examples, seed)]


class Fussy(Metric):
    name, needs_references, higher_is_better = "fussy", False, True

    def statistics(self, outputs, examples):
        return [100 * (output != outputs[-1]) for output in outputs]

    def explain(self, statistics):
        return "" if statistics[0] else "<i>last</i>"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, task = tmp_path_factory.mktemp("runs"), Pairs([[s, f"{s} now"] for s in SOURCES])
    for system in (WithContexts(), Copy(), Reference()):
        run(system, task, metrics=[BLEU(), Novelty(), IoU()], runs_dir=root)
    run(Copy(), task, metrics=[BLEU()], runs_dir=root, limit=4)
    return root


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, root):
    page, faults, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := write_report(root)[-1].as_uri())
    page.wait_for_selector("#outputs table")
    yield page
    page.close()
    assert (faults, requests) == ([], [address])


def test_report_rebuilds_everything_and_passes_over_damage(root, cli, tmp_path):
    runs = shutil.copytree(root, tmp_path / "runs")
    (runs / "leaderboard.csv").unlink()
    [no_manifest], [no_outputs] = runs.glob("*/copy-*"), runs.glob("*/reference-*")
    (no_manifest / "run.json").write_text("{")
    (no_outputs / "candidates.jsonl").unlink()
    message = cli("report").stderr
    assert no_manifest.name in message and no_outputs.name in message
    assert len(leaderboard(runs)) == 4 and "<b>" not in (runs / "report.html").read_text("utf-8")
    assert "no scored runs" in cli("report", "runs_dir=none", succeeds=False).stderr


@in_browser
def test_the_leaderboard_sorts_and_shows_one_n_at_a_time(page, root):
    wanted = sorted(
        (float(row["novelty"]) for row in leaderboard(root) if row["n"] == "30"), reverse=True
    )
    for order in (wanted, wanted[::-1]):
        page.locator("th").get_by_role("button", name="novelty").click()
        cells = page.locator("#leaderboard tbody td:nth-child(5)").all_inner_texts()
        assert [cell.split()[0] for cell in cells] == [f"{score:.1f}" for score in order]
    page.select_option("#set", index=1)
    assert page.locator("#leaderboard tbody tr").count() == 1
    assert page.locator("#plot rect").count() == 1  # Without novelty, it plots what there is.


@in_browser
def test_the_plot_has_a_curve_for_a_ranked_run_and_marks_controls(page):
    counts = [page.locator(f"#plot {shape}").count() for shape in ("polyline", "circle", "rect")]
    assert counts == [1, 3, 2]
    copy, reference = (
        page.locator("#plot rect", has_text=n).bounding_box() for n in ("copy", "reference")
    )
    assert copy["x"] < reference["x"] and copy["y"] > reference["y"]


@in_browser
def test_outputs_are_paged_searched_and_highlighted(page):
    page.click("#next")
    page.get_by_text("21–30 of 30").wait_for()
    page.fill("#search", "BROWN fox number 26")
    page.get_by_text("1–1 of 1").wait_for()
    line = page.locator("#outputs tr", has_text="@top")
    assert line.locator("ins").all_inner_texts() == ["brown"]
    line.locator("summary").click()
    line.get_by_text("0.75 <i>later</i>").wait_for()
    assert "".join(line.locator("mark").all_inner_texts()) == "brown fox number 26"
    page.select_option("#scope", "sources")
    page.get_by_text("Nothing found").wait_for()
    page.select_option("#scope", "all")
    for place in range(3):
        page.get_by_label("Show <b>mine</b>").nth(place).uncheck()
    page.get_by_text("Nothing found").wait_for()


@in_browser
def test_a_users_text_stays_text(page):
    assert page.locator("#outputs .source td").all_inner_texts()[:3] == HOSTILE
    assert page.title() == "paraphrase-bench report" and not page.locator("img, b, i").count()


def names(page):
    return [text.split("\n")[0] for text in page.locator("#leaderboard td.name").all_inner_texts()]


@in_browser
def test_it_opens_on_the_ranking_and_sorts_the_best_first(page, root):
    ranking = [row for row in read_csv(root / "leaderboards/pairs.csv") if row["n"] == "30"]
    assert names(page) == [row["system"] for row in ranking]
    assert "behind the leader" in page.text_content("#leaderboard")
    page.locator("th").get_by_role("button", name="iou ↓").click()
    values = [float(t.split()[0]) for t in page.locator("tbody td:nth-child(6)").all_inner_texts()]
    assert values == sorted(values)
    assert "100 less BLEU-2" in page.text_content("#legend")


@in_browser
def test_a_score_leads_to_its_rows_worst_outputs(page):
    page.get_by_title("Read the worst outputs of copy by bleu").click()
    page.get_by_text("The worst outputs of copy by bleu come first").wait_for()
    shown = page.locator("#outputs tr:nth-child(3) .value").all_inner_texts()
    each = BLEU().segment_scores(SOURCES, Pairs([[s, f"{s} now"] for s in SOURCES]).examples())
    assert list(map(float, shown)) == pytest.approx(sorted(each)[:20], abs=0.06)


@in_browser
def test_a_failed_output_says_why(browser, tmp_path):
    run(Copy(), Pairs([[s] for s in SOURCES]), metrics=[Fussy()], runs_dir=tmp_path)
    (page := browser.new_page()).goto(write_report(tmp_path)[-1].as_uri())
    page.get_by_title("Read the worst outputs of copy by fussy").click()
    page.get_by_text("The worst outputs of copy by fussy come first").wait_for()
    assert page.locator("#outputs .reason").all_inner_texts() == ["<i>last</i>"]
    assert page.locator("#outputs table").first.locator(".reason").count() == 1


@in_browser
def test_the_view_outlasts_a_reload_and_other_examples(browser, root):
    page = browser.new_page()
    page.goto(write_report(root)[-1].as_uri())
    page.get_by_label("Tick all").uncheck()
    page.get_by_label("Show copy").check()
    page.select_option("#novelty", "iou")
    page.fill("#search", "number 2")
    page.select_option("#set", index=1)
    page.reload()
    page.select_option("#set", index=0)
    page.get_by_text("1–8 of 8").wait_for()
    assert [page.locator(f"#plot {shape}").count() for shape in ("circle", "rect")] == [0, 1]
    assert (page.input_value("#novelty"), page.input_value("#search")) == ("iou", "number 2")
    page.close()


@in_browser
def test_a_row_whose_outputs_are_gone_says_so(browser, root, tmp_path):
    runs = shutil.copytree(root, tmp_path / "runs")
    next(runs.glob("*/reference-*/candidates.jsonl")).unlink()
    page = browser.new_page()
    page.goto(write_report(runs)[-1].as_uri())
    page.locator("#outputs").get_by_text("cannot be read").first.wait_for()
    page.close()


@in_browser
def test_on_a_phone_names_stay_by_their_scores(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelector('.scroll').scrollLeft = 1000")
    assert 0 <= page.locator("td.name").first.bounding_box()["x"] < 50
    assert page.locator("#outputs .source td").first.bounding_box()["width"] > 330
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.locator(".next").last.click()
    page.get_by_text("21–30 of 30").wait_for()
