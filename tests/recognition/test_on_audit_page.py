import shutil

from streamlit.testing.v1 import AppTest

from fairtone.corpus import library
from fairtone.io.folders import bundled


def test_the_audit_page_audits_and_compares_classifiers(trained, scenes, home, monkeypatch):
    for name in ("first", "second"):
        shutil.copytree(trained["classes"].folder, home / "models" / name)
    library.add_manifest(scenes, "scenes")
    page = AppTest.from_file(bundled("app") / "main.py", default_timeout=60)
    page.switch_page("views/audit/audit.py").run()
    page.sidebar.radio[0].set_value("A recogniser or classifier").run()

    def audit(model):
        page.selectbox(key="recognition_model").select(model)
        assert not page.sidebar.button[0].click().run().exception

    def words(elements):
        return " ".join(element.value for element in elements).replace("\\", "")

    audit("openai/whisper-tiny")
    assert "no 'text' or 'label' column" in words(page.error)
    page.selectbox(key="audit_corpus").select("scenes").run()
    audit("first")
    page.main.multiselect[0].set_value(["city"]).run()
    assert "accuracy is lowest for Lyon: 0.0%" in words(page.main.markdown)
    page.session_state["recognition_tab"] = "Systems"
    audit("second")
    assert "From first to second, the gap in accuracy stays at 100.0" in words(page.main.markdown)

    reloaded = AppTest.from_file(bundled("app") / "main.py", default_timeout=60)
    for key in "fairtone_browser", "audit_subject":
        reloaded.session_state[key] = page.session_state[key]
    reloaded.switch_page("views/audit/audit.py").run()
    titles = reloaded.selectbox(key="recognition_shown").options
    assert [title.split()[0] for title in titles] == ["second", "first", "Stored:"]
