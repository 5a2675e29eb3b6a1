"""The audit of an uploaded table, driven without a browser."""

import pytest

from pages import labelled, open_page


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
        ("room,label,prediction\nx,a,a\ny,a,b\n", "accuracy is lowest for y"),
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
    assert "accuracy is lowest for m" in words(page)


def test_a_bad_cell_is_named_and_the_controls_stay(page):
    upload(page, "gender,f1\nf,1\nf,1\nm,0\nm,*high*\n")
    assert r"line 5\: f1 \'\*high\*\' is not a number" in page.main.error[0].value
    assert box(page, "Score").value == "f1"
