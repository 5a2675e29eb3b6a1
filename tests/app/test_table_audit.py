"""The audit of an uploaded table, driven without a browser."""

import io

import pandas as pd
import pytest

import fairtone
from pages import labelled, open_page, reloaded


@pytest.fixture
def page():
    page = open_page("audit")
    return (
        page.selectbox(key="audit_shown").select("Example: a table of results (synthetic)").run()
    )


def upload(page, text):
    return labelled(page.file_uploader, "Or upload").upload("mine.csv", text.encode()).run()


def words(page):
    assert not page.exception
    return " ".join(text.value for text in page.main.markdown).replace("\\", "")


def box(page, label):
    return next(box for box in page.sidebar.selectbox if box.label == label)


def test_it_opens_with_an_example_that_is_labelled_synthetic(page):
    assert "**Synthetic example.**" in words(page) and "From baseline to retrained" in words(page)
    page.sidebar.multiselect[0].set_value(["age:2"]).run()
    assert "The worst group, age " in words(page)
    box(page, "System").set_value(None).run()
    assert "pooled" in page.error[0].value


@pytest.mark.parametrize(
    ("table", "finding"),
    [
        ("Singer;Sex;WER\na;f;0,1\nb;m;0,3\n", "wer is highest for m"),
        ("accent,seconds,text,hyp\nx,1,a b,a b\ny,2,a b,a\n", "WER is highest for y"),
        ("room,label,prediction\nx,a,a\ny,a,b\n", "Accuracy is lowest for y"),
    ],
)
def test_an_upload_is_audited_from_its_headers_alone(page, table, finding):
    text = words(upload(page, table))
    assert finding in text
    assert "Synthetic" not in text


def test_what_cannot_be_guessed_is_asked_for(page):
    upload(page, "gender,a,b\nf,yes,yes\nm,yes,no\n")
    assert "choose the score column" in page.main.info[0].value
    box(page, "Each row holds").select("Label and prediction").run()
    box(page, "Label").select("a")
    box(page, "Prediction").select("b").run()
    assert "Accuracy is lowest for m" in words(page)


def test_a_bad_cell_is_named_and_the_controls_stay(page):
    upload(page, "gender,f1\nf,1\nf,1\nm,0\nm,*high*\n")
    assert r"line 5\: f1 \'\*high\*\' is not a number" in page.main.error[0].value
    assert box(page, "Score").value == "f1"


def test_predictions_and_speakers_that_are_uploaded_together_are_joined(page):
    uploader = labelled(page.file_uploader, "Or upload")
    uploader.upload("speakers.csv", b"speaker,gender\na,f\nb,m\n")
    uploader.upload("answers.csv", b"speaker,label,prediction\na,x,x\nb,x,y\n").run()
    assert page.selectbox(key="audit_shown").value == "Table: answers.csv"
    assert page.dataframe[0].value["gender"].tolist() == ["f", "m"]


def test_a_kept_table_leaves_the_uploader_whose_cross_would_not_remove_it(page):
    upload(page, "room,f1\nx,1\ny,0\n")
    assert page.selectbox(key="audit_shown").value == "Table: mine.csv"
    assert not labelled(page.file_uploader, "Or upload").value


def test_each_table_keeps_its_own_pattern_and_grouping_through_a_reload(page):
    upload(page, "id,room,f1\noslo-1,x,0.2\nrome-2,y,0.6\n")
    labelled(page.text_input, "Columns from an id").set_value("id={city}-{take}").run()
    labelled(page.multiselect, "Group by").set_value(["city"]).run()
    assert reloaded(page, "audit").dataframe[0].value["city"].tolist() == ["oslo", "rome"]
    labelled(page.file_uploader, "Or upload").upload("next.csv", b"room,f1\nx,1\ny,0\n").run()
    assert not page.error and labelled(page.text_input, "Columns from an id").value == ""


def test_a_gap_that_the_room_makes_is_gone_when_the_room_is_held_equal(page):
    rows = ["speaker,gender,room,f1"]
    for n in range(80):
        is_noisy = n % 4 == 0 if n < 40 else n % 4 != 0
        score = 0.9 - 0.4 * is_noisy + n % 5 / 100
        rows.append(f"s{n},{'fm'[n >= 40]},{'street' if is_noisy else 'studio'},{score}")
    upload(page, "\n".join(rows))
    labelled(page.multiselect, "Hold equal").set_value(["room"]).run()
    labelled(page.number_input, "Speakers needed").set_value(5.0).run()
    result = fairtone.gaps(
        pd.read_csv(io.StringIO("\n".join(rows))), by="gender", score="f1", adjust=["room"]
    )
    assert abs(result.to_dict()["metrics"]["f1"]["adjusted"]["gap"]) < 0.01
    assert "goes from 20.0 points to 0.0 points" in page.main.markdown[1].value.replace("\\", "")
    assert "Adjusted gap" in [heading.value for heading in page.subheader]
    assert f"{result.speakers_needed(gap=0.05):,} speakers" in words(page)


def test_verification_trials_are_recognised_from_their_headers(page):
    rows = ["enrol,test,gender,same,score"]
    for n in range(48):
        is_same, speaker = n // 8 % 2, n % 8
        other = speaker if is_same else (speaker + 2) % 8
        rows.append(f"s{speaker},s{other},{'fm'[n % 2]},{is_same},{is_same + n % 7 / 4}")
    upload(page, "\n".join(rows))
    assert not page.error and box(page, "Rows also belong to").value == "test"
    assert "EER" in page.dataframe[0].value.columns


def test_a_box_that_can_be_cleared_is_told_its_value_after_a_change(page):
    """A value that was on its way to the browser may have undone the change there."""
    box(page, "Speaker").select("clip").run()
    assert box(page, "Speaker").proto.set_value
    box(page, "Each row holds").select("Label and prediction").run()
    assert not box(page, "Each row holds").proto.set_value


def test_classes_that_keep_their_case_are_groups_of_their_own(page):
    upload(page, "label,prediction\nCm7,Cm7\nCM7,Cm7\n")
    box(page, "Classes that differ only in case").select("keep").run()
    labelled(page.sidebar.multiselect, "Group by").set_value(["label"]).run()
    assert "0.0% for CM7 against 100.0% for Cm7" in words(page)


def test_a_gap_to_plan_for_is_in_the_scores_own_unit(page):
    rows = [f"s{n},{'fm'[n % 2]},{10 + n}" for n in range(8)]
    upload(page, "\n".join(["speaker,gender,sdr", *rows]))
    labelled(page.sidebar.number_input, "Speakers needed").set_value(2).run()
    table = pd.read_csv(io.StringIO("\n".join(rows)), names=["speaker", "gender", "sdr"])
    needed = fairtone.gaps(table, "gender", "sdr").speakers_needed(2)
    assert f"about {needed} speakers a group" in words(page)
