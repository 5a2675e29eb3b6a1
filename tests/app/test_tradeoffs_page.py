import json

import pytest

from audit.test_repair_lora import StandIn, repair, trained_on
from fairtone.auditing import keep_result
from fairtone.corpus import library
from fairtone.io.folders import bundled
from fairtone.studies.catalogue import studies
from pages import choose, labelled, open_page, run_audit, show_view, words
from sweeps import clips, finished_run, point

__all__ = ["trained_on"]


@pytest.fixture
def sweep():
    for seed in (0, 1):
        point(0.8, 0.7, seed=seed, probe=0.9)
        point(0.79, 0.72 + 0.01 * seed, "group_dro", 1.0, seed, probe=0.88)
        point(0.72, 0.7, "ncal2", 5.0, seed, probe=0.6)


def rerun(page):
    page = page.run()
    assert not page.exception
    return page


def in_the_papers_terms(page):
    return rerun(page.segmented_control(key="tradeoff_height").set_value("The paper's U and F"))


def traces(page):
    return json.loads(page.get("plotly_chart")[0].proto.spec)["data"]


def test_the_tolerance_moves_the_pick_and_levelling_down_is_flagged(sweep):
    page = open_page("tradeoffs")
    assert "Keep Group DRO, λ = 1. It is the fairest" in words(page.markdown)
    assert "10.0 points lower for male than for female" in words(page.main.markdown[:1])
    assert words(page.markdown).count("changes the fairness F by") == 1
    [marks] = [trace for trace in traces(page) if trace.get("name") == "Group DRO"]
    assert marks["x"] + marks["y"] == pytest.approx([75.75, 72.5]), "overall, and the worst group"
    in_the_papers_terms(page)
    assert not page.warning
    rerun(page.slider[0].set_value(5.0))
    assert page.selectbox(key="tradeoff_point").value == "NCAL 2, λ = 5"
    assert words(page.warning).startswith("Levelling down")
    assert "It levels down on the test split" in words(page.markdown)
    star = traces(page)[-1]
    assert star["marker"]["symbol"] == "star-open"
    assert star["x"] + star["y"] == pytest.approx([71, -2])
    choose(page, tradeoff_tab="Every point")
    changes = page.dataframe[2].value.set_index("gender").iloc[:, -1]
    assert (changes["female"][:4], changes["male"][:4]) == ("-8.0", "+0.0")
    assert list(page.dataframe[0].value["Probe (%)"]) == ["90.0", "88.0", "60.0"]


def test_a_point_opens_its_runs_audit_beside_the_unmitigated_one(sweep):
    page = open_page("tradeoffs")
    labelled(page.selectbox, "Seed").select(1)
    rerun(labelled(page.button, "Open this run's audit").click())
    assert "male: 73.0% against 79.0% for female" in words(page.main.markdown)
    show_view(page.switch_page("views/audit/audit.py"), "audit", "Systems")
    assert "From ERM, seed 1 to Group DRO, λ = 1, seed 1" in words(rerun(page).main.markdown)


def test_published_points_stay_off_other_test_sets_and_every_view_opens(sweep):
    page = in_the_papers_terms(open_page("tradeoffs"))
    assert not any("Published" in trace.get("name", "") for trace in traces(page))
    choose(page, tradeoff_tab="Every point")
    changes = json.loads(page.get("plotly_chart")[-1].proto.spec)["data"]
    assert [dot["x"][-1] for dot in changes] == pytest.approx([-4, 8]), "NCAL 2"
    for tab in ("Model selection", "Published", "How it was made"):
        choose(page, tradeoff_tab=tab)
        assert not rerun(page).error
    choose(page, tradeoff_part="Fairness against cost, by front-end")
    assert rerun(page).selectbox(key="cost_gap")


def test_a_close_up_names_the_points_that_it_leaves_out(sweep):
    def lowest_utility(page):
        return min(x for trace in traces(page) for x in trace["x"])

    point(0.5, 0.5, "adversarial", 5.0)
    page = open_page("tradeoffs")
    assert "not drawn: Adversarial, λ = 5." in words(page.caption)
    in_the_papers_terms(page)
    assert lowest_utility(page) > 70
    assert lowest_utility(rerun(page.toggle(key="tradeoff_close_up").set_value(False))) == 50


def test_the_first_papers_study_opens_beside_its_published_points_on_that_test_set():
    page = open_page("tradeoffs", tradeoff_study="wav2vec2-singing")
    published = [trace for trace in traces(page) if trace.get("name", "").startswith("Published")]
    assert {trace["y"][0] for trace in published} == {-13.2, -12.36}
    assert "2 of 3 runs collapsed" in words(page.warning)


@pytest.mark.filterwarnings("ignore::fairtone.errors.InputWarning")
def test_a_low_rank_repairs_strengths_are_a_curve(trained_on):
    keep_result(repair(StandIn()))
    page = open_page("tradeoffs")
    [title] = [one for one in labelled(page.selectbox, "Study").options if "stand-in" in one]
    curve, ring = traces(choose(page, tradeoff_study=title))
    assert curve["x"] == pytest.approx([40, 25, 15, 0, 5, 5])
    assert ring["x"] + ring["y"] == pytest.approx([0, 15])


def test_every_point_averages_the_same_seeds(sweep):
    point(0.8, 0.5, seed=2)
    page = open_page("tradeoffs", tradeoff_tab="Every point")
    assert page.dataframe[1].value.set_index("gender").at["male", "ERM"].startswith("70.0")
    assert "left out until every point has them: 2." in words(page.caption)


def test_the_headline_says_which_of_several_unmitigated_points_it_is_about():
    page = open_page("tradeoffs", tradeoff_study="frontends-singing")
    assert "The baseline is ERM (Mel)." in words(page.caption)
    rerun(labelled(page.selectbox, "Baseline").select("ERM (CQT)"))
    assert "The baseline is ERM (CQT)." in words(page.caption)


def test_a_sweep_is_shown_while_its_runs_come_in():
    finished_run([clips()], "ncal2", 1.0)
    page = open_page("tradeoffs")
    assert "No unmitigated run has finished" in words(page.warning)
    assert traces(page) and not page.error
    finished_run([clips()])
    assert "No model is chosen" in words(rerun(page).markdown)
    assert page.slider[0].disabled
    assert page.selectbox(key="tradeoff_point").options == ["ERM", "NCAL 2, λ = 1"]


@pytest.mark.parametrize(
    "study", [study.name for study in studies() if study.is_bundled and study.compares_methods]
)
def test_every_stored_study_opens_with_a_figure(study):
    page = open_page("tradeoffs", tradeoff_study=study)
    assert not page.error
    assert traces(page)
    rerun(labelled(page.button, "Open this run's audit").click())
    assert page.selectbox(key="audit_shown").value.startswith("Run: ")
    for view in (
        "Why",
        "Systems",
        "Pitch" if "Pitch" in page.segmented_control[0].options else "Clips",
    ):
        assert not show_view(page.switch_page("views/audit/audit.py"), "audit", view).error


def test_reducing_a_gap_says_what_a_result_or_a_corpus_lacks(work_at_once, tmp_path):
    page = open_page("audit")
    assert "Reduce this gap" not in [button.label for button in page.button], "a stored result"

    demo = bundled("assets") / "demo"
    rows = [
        f"{demo}/audio/{name}.flac,{demo}/notes/{name}.csv,{gender}"
        for name, gender in (("synthetic_bass1_1", "male"), ("synthetic_alto1_1", "female"))
    ]
    (manifest := tmp_path / "two.csv").write_text("\n".join(["audio,notes,gender", *rows]))
    library.add_manifest(manifest, "two")
    rerun(rerun(page).selectbox(key="corpus").select("two"))
    run_audit(page)
    rerun(labelled(page.button, "Reduce this gap").click())
    assert "no train split" in words(page.error)
    assert labelled(page.button, "Fill in the sweep").disabled


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("tradeoffs", {"tradeoff_study": "job-of-another"}),
        ("cultures", {"cultures_study": "job-of-another", "cultures_tab": "Trained models"}),
    ],
)
def test_a_link_to_a_study_that_is_not_here_says_so(name, address):
    assert "job-of-another" in words(open_page(name, **address).warning).replace("\\", "")
