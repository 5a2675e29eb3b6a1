import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fairtone.report.cultures.findings import notes
from fairtone.stats.gaps import measure_gaps
from fairtone.stats.grouping import read_grouping
from fairtone.studies.cultures.fairness_cost import gap_reduction
from fairtone.studies.recognition.catalogue import benchmarks, find_benchmarks
from fairtone.studies.recognition.results import disparate_impact, score_benchmark
from fake_benchmarks import fake_run, fake_speech_job


def rows_of(count, **columns):
    return pd.DataFrame({"audio": list(map(str, range(count))), "text": "a", **columns})


def answers(is_wrong):
    return np.where(is_wrong, "b", "a").tolist()


def test_a_real_change_is_found_and_an_equal_front_end_is_not():
    fake_speech_job()
    found = score_benchmark(*find_benchmarks("speech"), "language", "cer")
    mel, erb, leaf = found.systems.values()
    assert (found.unit, mel.seeds, mel.overall_change) == ("speaker", 3, None)
    assert mel.gap.low < 0.4 < mel.gap.high
    assert disparate_impact(mel) == pytest.approx(0.5 / 0.9, abs=0.03)
    assert mel.gaps.ratio == pytest.approx(0.1 / 0.5, abs=0.05)
    assert leaf.overall_change.low < -0.175 < leaf.overall_change.high
    thai, dutch = (leaf.change.groups[language] for language in ("Thai", "Dutch"))
    assert thai.low < -0.35 < thai.high < 0
    assert dutch.low < 0 < dutch.high
    assert gap_reduction(leaf).value == pytest.approx(1 - leaf.gap.value / mel.gap.value)
    assert max(leaf.overall_change.p_value, leaf.gap_change.p_value, mel.gap.p_value) < 0.01
    assert min(erb.overall_change.p_value, erb.gap_change.p_value) > 0.05


def test_the_stored_recogniser_has_the_audits_own_gap_and_p_value():
    [whisper] = find_benchmarks("whisper-tiny")
    [found] = score_benchmark(whisper, "gender", "CER").systems.values()
    audit = measure_gaps(whisper.metrics["CER"], read_grouping(whisper.clips, "gender"))
    assert (found.gap.value, found.gap.low, found.gap.p_value) == pytest.approx(
        (audit.gap, audit.gap_low, audit.p_value)
    )


def test_a_pool_counts_each_language_once_whatever_its_size():
    sizes = {"Thai": 900, "Punjabi": 100, "Dutch": 500, "German": 500}
    languages = np.repeat(list(sizes), list(sizes.values()))
    rows = rows_of(2000, language=languages, tonality=np.repeat(["tonal", "non-tonal"], 1000))
    fake_run("job", "text", "mel", 0, rows, answers(languages == "Thai"))
    mel = score_benchmark(*find_benchmarks("job"), "tonality").systems["mel"]
    assert (mel.groups["tonal"].value, mel.overall.value) == (0.5, 0.25)
    # Two thousand clips would make it certain, and four languages do not.
    assert mel.gap.p_value > 0.3


def test_one_collection_a_tradition_gives_a_gap_and_no_test():
    rows = rows_of(4, label=list("abcd"), collection=list("xxyy"), tradition=list("WWNN"))
    for frontend in "mel", "cqt":
        fake_run("job", "classes", frontend, 0, rows, list("abcc"))
    found = score_benchmark(*find_benchmarks("job"), "tradition")
    cqt = found.systems["cqt"]
    assert cqt.gap.value == pytest.approx(1 - 1 / 3)
    assert (cqt.gap.low, cqt.gap.p_value, cqt.gap_change.p_value) == (None, None, None)
    assert any("One collection gives no interval" in note for note in notes(found))


def test_seeds_that_disagree_widen_the_interval():
    rows = rows_of(1000, speaker=[f"s{clip % 20}" for clip in range(1000)])
    for seed, errors in enumerate((100, 100, 400)):
        fake_run("job", "text", "mel", seed, rows, answers(np.arange(1000) < 300))
        fake_run("job", "text", "erb", seed, rows, answers(np.arange(1000) < errors))
    erb = score_benchmark(*find_benchmarks("job")).systems["erb"]
    # Every speaker gains exactly 10 points, so only the seeds leave any doubt: t(2) × 0.1.
    assert erb.overall_change.value == pytest.approx(-0.1)
    assert erb.overall_change.high == pytest.approx(-0.1 + 0.43, abs=0.001)
    assert erb.overall_change.p_value > 0.3


def test_with_few_voices_a_syllable_in_all_its_tones_is_one_unit():
    texts = [f"{syllable}{tone}" for syllable in ("ma", "ba", "la") for tone in (1, 2)] * 2
    rows = rows_of(12, speaker=np.repeat(["liu", "lo"], 6)).assign(text=texts)
    fake_run("job", "text", "mel", 0, rows, texts)
    found = score_benchmark(*find_benchmarks("job"), "speaker", "tone error")
    assert (found.unit, found.group_sizes) == ("syllable", {"liu": 3, "lo": 3})
    assert found.systems["mel"].overall.high > 0.3


def test_other_swept_settings_are_never_pooled():
    for matched in False, True:
        fake_run("job", "text", "mel", 0, rows_of(2), ["a", "a"], {"frontend.matched": matched})
    names = {benchmark.name for benchmark in find_benchmarks("job")}
    assert names == {"job (frontend.matched=False)", "job (frontend.matched=True)"}


def test_the_command(fairtone_command):
    fake_speech_job()
    assert "speech" in fairtone_command("benchmark")[1]
    code, out, _ = fairtone_command("benchmark", "speech")
    assert code == 0
    assert "It is better with LEAF." in " ".join(out.split())
    assert "(synthetic)" in out
    out = fairtone_command("benchmark", "speech", "--by", "tonality", "--json")[1]
    assert json.loads(out)["benchmarks"]["speech"]["systems"]["mel"]["worst_group"] == "tonal"
    for arguments in ["speach"], ["speech", "--by", "langage"], ["speech", "--metric", "WR"]:
        code, _, message = fairtone_command("benchmark", *arguments)
        assert (code, "Did you mean" in message) == (2, True)


def test_the_command_warns_of_a_model_that_fails_everyone(fairtone_command):
    rows = rows_of(4, accent=list("xxyy"))
    fake_run("digits", "text", "mel", 0, rows, [""] * 4)
    fake_run("digits", "text", "cqt", 0, rows, ["a"] * 4)
    for flags in [], ["--json"]:
        out = fairtone_command("benchmark", "digits", *flags)[1]
        assert "or more with Mel. A model that fails everyone" in " ".join(out.split())


def test_results_need_no_torch():
    code = "import sys, fairtone.report.cultures.tables; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_bundled_results_name_their_origin_and_hold_no_labels():
    found = benchmarks()
    assert found
    for benchmark in found:
        clips = benchmark.clips
        assert benchmark.source
        assert benchmark.commands
        assert not {"text", "hypothesis", "initial", "final", "tone"} & set(clips)
        assert clips["audio"].str.fullmatch(r"clip \d+").all()
        assert all(label.startswith("class ") for label in clips.get("label", ()))
