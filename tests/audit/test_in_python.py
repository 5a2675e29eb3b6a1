"""`fairtone.audit` with a function and a DataFrame."""

import numpy as np
import pandas as pd
import pytest

import fairtone
import planted_causes as planted
from fairtone import Audio, InputError
from fairtone.auditing import comparable_audits, with_baselines

LEADS = {"notes": "COnP", "pitch": "RPA", "text": "WER", "classes": "accuracy"}


@pytest.fixture
def clips():
    return planted.corpus("classes", speakers=3, clips=1, gain_db=-20)


@pytest.mark.parametrize("task", LEADS)
def test_a_function_is_audited_for_every_task(task):
    clips = planted.corpus(task, speakers=3, clips=1, gain_db=-20)
    result = fairtone.audit(planted.model(task, planted.is_quiet), clips, by="group")
    found = result.to_dict()["metrics"][LEADS[task]]
    assert (found["worst_group"], found["gap"]) == ("other", 1)
    assert type(result) is type(fairtone.gaps(result.by_group, "group", score="score"))
    assert "<table" in result._repr_html_()
    assert "\\toprule" in result.to_latex()


@pytest.mark.parametrize(
    ("function", "words"), [(lambda audio: 1 / 0, "ZeroDivisionError"), (lambda audio: {}, "dict")]
)
def test_a_faulty_function_is_named_with_its_clip(clips, tmp_path, function, words):
    with pytest.raises(InputError, match="expected to return") as error:
        fairtone.audit(function, planted.write(clips, tmp_path), by="group")
    assert "0.wav" in str(error.value)
    assert words in str(error.value)


@pytest.mark.parametrize(("resume", "calls"), [(True, 2), (False, 6)])
def test_an_interrupted_function_goes_on_only_if_it_is_vouched_for(clips, resume, calls):
    heard = []

    def function(audio):
        heard.append(audio)
        if len(heard) == 5:
            raise KeyboardInterrupt
        return "yes"

    with pytest.raises(KeyboardInterrupt):
        fairtone.audit(function, clips, by="group")
    assert len(fairtone.audit(function, clips, by="group", resume=resume).clips) == 6
    assert len(heard) - 5 == calls


def test_labels_for_two_tasks_need_the_task_to_be_named(clips):
    with pytest.raises(InputError, match="Name the task"):
        fairtone.audit(lambda audio: "yes", clips.assign(text="yes"), by="group")
    result = fairtone.audit(lambda audio: "yes", clips.assign(text="no"), "group", task="text")
    assert result.metrics["WER"].overall == 1


@pytest.mark.parametrize("changed", ["audio", "label"])
def test_clips_with_the_same_names_and_other_content_are_not_compared(clips, changed):
    def first(audio):
        return "yes"

    def second(audio):
        return "no"

    others = {"audio": [Audio(a.samples / 2, 16000) for a in clips["audio"]], "label": "no"}
    clean, same = (fairtone.audit(function, clips, "group") for function in (first, second))
    edited = fairtone.audit(second, clips.assign(**{changed: others[changed]}), "group")
    assert comparable_audits(same, [clean]) == ([clean], [])
    assert comparable_audits(edited, [clean]) == ([], [clean])


def test_another_system_is_shown_on_the_clips_that_it_shares_most_of(clips):
    def first(audio):
        return "yes"

    def second(audio):
        return "yes" if audio.samples.any() else "no"

    silenced = [Audio(0 * a.samples, 16000) if n % 3 else a for n, a in enumerate(clips["audio"])]
    own, whole = (fairtone.audit(function, clips, "group") for function in (first, second))
    newer = fairtone.audit(second, clips.assign(audio=silenced), "group")
    for audits, shared in ([newer, whole], 6), ([newer], 2):
        compared = with_baselines(own, comparable_audits(own, audits)[0]).systems
        assert compared.clips == shared
        for gaps in compared.gaps.values():
            assert (gaps.overall, sum(group.clips for group in gaps.groups.values())) == (
                1,
                shared,
            )


def speakers_table(scores_by_group, seed=0, spread=0.03):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {"group": group, "speaker": f"{group}{at}", "score": mean + spread * rng.standard_normal()}
        for group, (mean, count) in scores_by_group.items()
        for at in range(count)
    )


@pytest.mark.parametrize("seed", range(25))
def test_the_interval_the_p_value_and_the_smallest_gap_agree(seed):
    table = speakers_table({"a": (0.7, 3), "b": (0.73, 8), "c": (0.76, 5)}, seed)
    found = fairtone.gaps(table, "group", score="score").metrics["score"]
    assert (
        (found.p_value < 0.05)
        == (found.gap_low > 0)
        == (found.gap > found.evidence.detectable_gap)
    )


def test_a_tiny_group_does_not_take_the_headline():
    table = speakers_table({"large": (0.8, 20), "second": (0.7, 20), "tiny": (0.4, 1)})
    result = fairtone.gaps(table, "group", score="score")
    assert (result.metrics["score"].worst_group, result.metrics["score"].gap_low) == ("tiny", None)
    assert "The largest gap that the data establish is for second" in repr(result)
    for options in {"min_speakers": 2}, {"only": ["large", "second"]}, {"missing": "tiny"}:
        narrowed = fairtone.gaps(table, "group", score="score", **options)
        assert narrowed.metrics["score"].worst_group == "second"


def test_names_of_one_gender_are_one_group_and_a_missing_look_is_a_caveat():
    table = speakers_table({"M": (0.8, 2), "male": (0.7, 3), "NA": (0.4, 2)})
    result = fairtone.gaps(table, "group", score="score")
    assert result.by_group[["group", "speakers"]].values.tolist() == [["male", 5], ["NA", 2]]
    assert [caveat.code for caveat in result.caveats] == ["looks_missing"]


def test_names_of_one_language_are_one_group_and_its_varieties_are_not():
    names = ["Vietnamese", "vi", "vie", "vi", "en-GB", "en-US", "English (India)", "English"]
    table = pd.DataFrame({"language": names, "speaker": range(8), "score": 0.5})
    groups = fairtone.gaps(table, "language", "score").metrics["score"].groups
    sizes = {name: group.clips for name, group in groups.items()}
    assert sizes == {"vi": 4, "en-GB": 1, "en-US": 1, "English (India)": 1, "English": 1}


def test_the_unit_has_its_columns_name_and_keeps_its_case():
    table = pd.DataFrame({"city": [*"aabb"], "location": ["aB3", "Ab3", "x", "y"]})
    table["error_s"] = [0.063, 0.063, 0.2, 0.4]
    result = fairtone.gaps(table, "city", score="error_s", speaker="location")
    assert result.by_group["speakers"].tolist() == [2, 2]
    assert "Locations" in repr(result)
    assert "0.063 s" in repr(result)
