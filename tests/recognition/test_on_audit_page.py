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

    def audit(model):
        page.selectbox(key="audit_model_classes").select(model)
        assert not page.sidebar.button[0].click().run().exception

    def words(elements):
        return " ".join(element.value for element in elements).replace("\\", "")

    page.selectbox(key="audit_corpus").select("scenes").run()
    audit("first")
    page.main.multiselect[0].set_value(["city"]).run()
    assert "accuracy is lowest for Lyon: 0.0%" in words(page.main.markdown)
    page.session_state["audit_tab"] = "Systems"
    audit("second")
    assert "The gap stays at 100.0" in words(page.main.markdown)

    reloaded = AppTest.from_file(bundled("app") / "main.py", default_timeout=60)
    for key in "fairtone_browser", "audit_subject":
        reloaded.session_state[key] = page.session_state[key]
    reloaded.switch_page("views/audit/audit.py").run()
    titles = reloaded.selectbox(key="audit_shown").options
    assert [title.split()[0] for title in titles[:3]] == ["second", "first", "Stored:"]
