"""`report.html`, in a real browser."""

import shutil

import pytest

from bench import run
from bench.metrics import BLEU, Novelty
from bench.report import write_report
from bench.systems import Copy, Generation, Reference
from support import Pairs, Scripted, leaderboard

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


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, task = tmp_path_factory.mktemp("runs"), Pairs([[s, f"{s} now"] for s in SOURCES])
    for system in (WithContexts(), Copy(), Reference()):
        run(system, task, metrics=[BLEU(), Novelty()], runs_dir=root)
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
        page.get_by_role("button", name="novelty").click()
        cells = page.locator("#leaderboard tbody td:nth-child(5)").all_inner_texts()
        assert [cell.split()[0] for cell in cells] == [f"{score:.1f}" for score in order]
    page.select_option("#set", index=1)
    assert page.locator("#leaderboard tbody tr").count() == 1
    assert page.text_content("#plot") == "No row has both scores."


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
    for tick in page.get_by_label("Show <b>mine</b>").all():
        tick.uncheck()
    page.get_by_text("Nothing found").wait_for()


@in_browser
def test_a_users_text_stays_text(page):
    assert page.locator("#outputs .source td").all_inner_texts()[:3] == HOSTILE
    assert page.title() == "paraphrase-bench report" and not page.locator("img, b, i").count()
