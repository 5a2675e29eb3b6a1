"""Importers of speech, music and scenes: each gives the right classes, groups and splits."""

import pytest

from corpus.layouts import SOUND, cells, imported
from fairtone.corpus.importers import LAYOUTS
from fairtone.io.folders import bundled


def sounds(*names):
    return dict.fromkeys(names, SOUND)


def test_common_voice_is_read_by_column_name_with_quoting_off(tmp_path):
    old = "client_id\tpath\tsentence\tgender\taccent\n"
    new = "client_id\tpath\tsentence_id\tsentence\tgender\taccents\tlocale\n"
    files = sounds("cv/de/clips/a.mp3", "cv/de/clips/b.mp3", "cv/yue/clips/c.mp3") | {
        "cv/de/validated.tsv": old + 'p\ta.mp3\t"Halt, sagte er\tmale\tswiss\nq\tb\tNA\t\t\n',
        "cv/yue/validated.tsv": "not read",
        "cv/yue/train.tsv": new + "r\tc.mp3\t1\t你好\tfemale_feminine\t\tyue\n",
        "cv/yue/dev.tsv": new + "s\tgone.mp3\t2\t再見\t\t\tyue\n",
        "cv/yue/test.tsv": new + "r\tc.mp3\t1\t你好\tfemale_feminine\t\tyue\n",
    }
    corpus, warnings = imported(tmp_path, "common-voice", files)
    assert cells(corpus, "split", "speaker", "text", "language", "tonality", "gender") == [
        ["", "p", '"Halt, sagte er', "German", "non-tonal", "male"],
        ["", "q", "NA", "German", "non-tonal", ""],
        ["test", "r", "你好", "Cantonese", "tonal", "female"],
    ]
    assert "left out (1 clip): gone.mp3" in warnings
    assert "taken once (1 clip): c" in warnings


_CV_HEADER = (
    "client_id\tpath\tsentence\tsentence_domain\tup_votes\tdown_votes\tage\tgender\tvariant"
)


@pytest.mark.parametrize("end", ["\tcy\t", "\tcy", "\tcy\t\t\t"])
@pytest.mark.parametrize("space", [" ", "\t", "\n", "\r\n", "\u2028", "\t\t", "\n\n", "\t\n"])
def test_a_common_voice_sentence_may_hold_tabs_and_line_breaks(tmp_path, space, end):
    rows = [
        f"{_CV_HEADER}\tlocale\tsegment",
        f"p\ta.mp3\tBore{space}da{space}iawn\t\t2\t0\ttwenties\tfemale_feminine\tNorth{end}",
        f"q\tb.mp3\tNos da\tgeneral\t2\t1\t\tdo_not_wish_to_say\t{end}",
    ]
    files = sounds("clips/a.mp3", "clips/b.mp3") | {"test.tsv": "\n".join(rows) + "\n"}
    corpus, _ = imported(tmp_path, "common-voice", files)
    assert [text.split() for text in corpus.rows["text"]] == [
        ["Bore", "da", "iawn"],
        ["Nos", "da"],
    ]
    assert cells(corpus, "age", "gender", "variant") == [["twenties", "female", "North"], [""] * 3]


@pytest.mark.parametrize(
    "line", ["p\ta.mp3\tOh\tno\t\tmany\t0\t\t\t", "p\ta.mp3", "p\t\tOh\t\t2\t0\t\t\t"]
)
def test_a_broken_common_voice_row_is_named_and_left_out(tmp_path, line):
    listing = f"{_CV_HEADER}\n{line}\nq\tb.mp3\tYes\t\t2\t0\t\t\t\n"
    files = sounds("clips/a.mp3", "clips/b.mp3") | {"test.tsv": listing}
    corpus, warnings = imported(tmp_path, "common-voice", files)
    assert cells(corpus, "speaker", "text") == [["q", "Yes"]]
    assert "test.tsv, line 2" in warnings


def test_gtzan_takes_each_recording_once(tmp_path):
    files = sounds(
        "genres/pop/pop.00001.au", "genres/pop/pop.00001.wav", "genres/rock/rock.00000.au"
    )
    corpus, warnings = imported(tmp_path, "gtzan", files)
    assert cells(corpus, "label", "collection") == [["pop", "GTZAN"], ["rock", "GTZAN"]]
    assert "names no artists" in warnings


def test_fma_keeps_the_small_subset_with_its_splits_and_artists(tmp_path):
    tracks = (
        ",album,artist,artist,set,set,track\n,id,bio,id,split,subset,genre_top\ntrack_id,,,,,,\n"
        '2,9,"Two, with\nlines",1,training,small,Hip-Hop\n3,9,,1,training,medium,Pop\n'
        "1040,8,,5,validation,small,Folk\n"
    )
    files = sounds("fma_small/000/000002.mp3", "fma_small/001/001040.mp3")
    files |= {"fma_metadata/tracks.csv": tracks, "a.csv": "id,city\n2.0,Oslo\nartist-5,Rome\n"}
    corpus, warnings = imported(tmp_path, "fma-small", files, "a.csv")
    assert cells(corpus, "split", "speaker", "label", "city") == [
        ["train", "artist-1", "Hip-Hop", "Oslo"],
        ["valid", "artist-5", "Folk", "Rome"],
    ]
    assert not warnings


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_track_with_no_audio_is_left_out_and_named(tmp_path, delimiter):
    tracks = ",set,set,track\n,split,subset,genre_top\n2,test,small,Pop\n99134,test,small,Pop\n"
    files = sounds("000/000002.mp3") | {
        "099/099134.mp3": b"ID3\4" + bytes(1500),
        "tracks.csv": tracks.replace(",", delimiter),
    }
    corpus, warnings = imported(tmp_path, "fma-small", files)
    assert (len(corpus.clips), warnings) == (
        1,
        "No audio could be read, so these are left out (1 clip): 099134.",
    )


def test_saraga_takes_the_mix_its_lead_artist_and_a_single_raga(tmp_path):
    artists = [
        {"artist": {"name": "Drum"}, "lead": False},
        {"artist": {"name": "A"}, "lead": True},
    ]
    files = sounds("x/No. 1/No. 1.mp3.mp3", "x/No. 1/No. 1.multitrack-vocal.mp3", "y/b/b.mp3") | {
        "x/No. 1/No. 1.json": {"raaga": [{"name": "Tōḍi"}], "artists": artists},
        "y/b/b.json": {"raags": [{"name": "P"}, {"name": "Q"}], "album_artists": [{"name": "B"}]},
    }
    corpus, warnings = imported(tmp_path, "saraga", files)
    assert cells(corpus, "speaker", "label", "collection") == [
        ["A", "Tōḍi", "Carnatic"],
        ["B", "", "Hindustani"],
    ]
    assert "have no class (1 clip): b." in warnings


def test_compmusic_ragas_get_their_names(tmp_path):
    files = sounds("RagaDataset/Hindustani/audio/3af5/Some_One/Album/Piece.mp3") | {
        "RagaDataset/Hindustani/_info_/ragaId_to_ragaName_mapping.json": {"3af5": "Yaman"}
    }
    corpus, _ = imported(tmp_path, "compmusic-raga", files)
    assert cells(corpus, "speaker", "label", "collection") == [["Some One", "Yaman", "Hindustani"]]


def test_folders_are_classes_even_with_a_link_back_to_the_top(tmp_path):
    (tmp_path / "source" / "rast").mkdir(parents=True)
    (tmp_path / "source" / "rast" / "up").symlink_to(tmp_path / "source")
    files = sounds("hicaz/1.WAV", "rast/cd 1/1.wav", "loose.wav", "__MACOSX/rast/1.wav")
    corpus, warnings = imported(tmp_path, "folders", files | {"rast/cover.jpg": b"picture"})
    assert list(corpus.rows["label"]) == ["hicaz", "rast"]
    assert "left out (1 clip): loose.wav." in warnings


def test_tau_follows_the_official_splits_and_leaves_milan_without_a_region(tmp_path):
    stems = ["bus-milan-2-7-s1", "street_traffic-lyon-1-5-a", "tram-prague-3-9-b"]
    files = sounds(*(f"audio/{stem}.wav" for stem in stems)) | {
        "evaluation_setup/fold1_evaluate.csv": f"filename\tscene_label\naudio/{stems[0]}.wav\tx\n",
        "evaluation_setup/fold1_train.csv": f"filename\tscene_label\naudio/{stems[1]}.wav\tx\n",
    }
    corpus, warnings = imported(tmp_path, "tau2020", files)
    assert cells(corpus, "split", "speaker", "label", "city", "region", "device") == [
        ["test", "milan-2", "bus", "Milan", "", "s1"],
        ["train", "lyon-1", "street_traffic", "Lyon", "Europe-2", "a"],
    ]
    assert "left out (1 clip): audio/tram-prague" in warnings


def test_every_layout_is_listed_by_the_command_and_the_manual(fairtone_command):
    _, listed, _ = fairtone_command("corpus", "layouts")
    assert [line.split()[0] for line in listed.splitlines()] == list(LAYOUTS)
    manual = (bundled("assets").parent / "docs" / "corpora.md").read_text(encoding="utf-8")
    assert [name for name in LAYOUTS if f"`{name}`" not in manual] == []
