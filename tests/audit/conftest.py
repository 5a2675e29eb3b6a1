import pytest

from fairtone.io.audio import encode_audio
from signals import TUNE, melody


def _notes_text(rows):
    return "onset_s,offset_s,pitch_midi\n" + "".join(",".join(map(str, r)) + "\n" for r in rows)


@pytest.fixture
def quartet(tmp_path):
    """Four singers of one tune, and a system that hears every man's last note an octave high."""
    for folder in ("audio", "notes", "system"):
        (tmp_path / folder).mkdir()
    manifest = "audio,notes,speaker,Gender,split\n"
    for name, gender in {"a": "female", "b": "Female ", "c": "male", "d": "male"}.items():
        (tmp_path / f"audio/{name}.wav").write_bytes(encode_audio(melody(TUNE, 3)))
        (tmp_path / f"notes/{name}.csv").write_text(_notes_text(TUNE))
        heard = [*TUNE[:2], (1.65, 2.4, 76)] if gender == "male" else TUNE
        (tmp_path / f"system/{name}.csv").write_text(_notes_text(heard))
        manifest += f"audio/{name}.wav,notes/{name}.csv,{name},{gender},test\n"
    (tmp_path / "manifest.csv").write_text(manifest)
    return tmp_path


@pytest.fixture
def audit(fairtone_command, quartet):
    def run(*options, by="gender"):
        return fairtone_command("audit", quartet / "manifest.csv", "--by", by, *options)

    return run
