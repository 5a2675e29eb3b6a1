import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch

import fairtone
from fairtone import Audio
from fairtone.io.files import write_record
from fairtone.models.loading import load_model
from tiny_networks import ctc_checkpoint


def audit(fairtone_command, manifest, model, *more, by="speaker"):
    return fairtone_command("audit", manifest, "--by", by, "--model", model, *more)


def test_a_classifier_by_city_with_report_table_and_gate(
    fairtone_command, trained, scenes, tmp_path
):
    report, csv = tmp_path / "report.html", tmp_path / "clips.csv"
    more = "--json", "--report", report, "--csv", csv, "--max-gap", "0.5"
    for _ in range(2):
        code, out, _ = audit(fairtone_command, scenes, trained["classes"].folder, *more, by="city")
        assert code == 1
    accuracy = json.loads(out)["metrics"]["accuracy"]
    assert (accuracy["worst_group"], accuracy["gap"], accuracy["overall"]) == ("Lyon", 1, 0.75)
    assert "(synthetic)" in report.read_text(encoding="utf-8")
    again = "gaps", csv, "--by", "city", "--label", "label", "--prediction", "predicted", "--json"
    assert json.loads(fairtone_command(*again)[1])["metrics"] == json.loads(out)["metrics"]


def test_a_saved_recogniser_says_what_it_said_in_its_run(
    fairtone_command, trained, syllables, tmp_path, home
):
    run, csv = trained["text"], tmp_path / "clips.csv"
    shutil.copytree(run.folder, home / "runs" / run.id)
    code, out, said = audit(fairtone_command, syllables, run.id, "--split", "all", "--csv", csv)
    assert code == 0
    assert "tone error" in out
    assert "trained on 16 of these 32 clips" in said
    assert (
        pd.read_csv(csv)["hypothesis"][16:].tolist() == run.table("results")["hypothesis"].tolist()
    )


def test_two_models_are_compared(fairtone_command, trained, train, scenes):
    other = train(scenes, "other", task="classes").id
    more = "--against", other, "--json"
    out = audit(fairtone_command, scenes, trained["classes"].folder, *more, by="region")[1]
    assert json.loads(out)["comparisons"][0]["systems"] == ["other", "scenes"]


def test_bad_requests(fairtone_command, trained, scenes, syllables, tmp_path):
    text, damaged = trained["text"].folder, tmp_path / "damaged"
    shutil.copytree(text, damaged)
    (damaged / "model.safetensors").write_bytes(b"cut")
    write_record(tmp_path / "bert" / "config.json", 1, {"model_type": "bert"})
    cases = {
        "none of these clips has a value for 'text'": (scenes, text),
        "is for notes": (syllables, text, "--transpose"),
        "this audit is of 'text'": (syllables, text, "--against", trained["classes"].folder),
        "did not write": (syllables, text, "--csv", syllables),
        "is damaged": (syllables, damaged),
        "of type 'bert'": (syllables, tmp_path / "bert"),
    }
    for message, arguments in cases.items():
        code, _, said = audit(fairtone_command, *arguments)
        assert (code, message in said) == (2, True), said


@pytest.fixture
def wav2vec2(tmp_path):
    """A CTC model that hears 'a' in everything."""
    import transformers

    folder = tmp_path / "wav2vec2"
    config = transformers.Wav2Vec2Config(
        vocab_size=4,
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        conv_dim=[4] * 7,
    )
    model = transformers.Wav2Vec2ForCTC(config)
    model.lm_head.bias.data[3] = 100
    model.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({"<pad>": 0, "<unk>": 1, "|": 2, "A": 3}))
    transformers.Wav2Vec2CTCTokenizer(str(folder / "vocab.json")).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return folder, model


def test_a_ctc_model_from_transformers(fairtone_command, wav2vec2, syllables):
    metrics = json.loads(audit(fairtone_command, syllables, wav2vec2[0], "--json")[1])["metrics"]
    assert (metrics["segment error"]["overall"], metrics["tone error"]["overall"]) == (0.5, 1)


def test_pickles_and_missing_heads_are_refused(fairtone_command, wav2vec2, syllables):
    folder, model = wav2vec2
    model.wav2vec2.save_pretrained(folder)
    code, _, said = audit(fairtone_command, syllables, folder)
    assert (code, "lacks weights, such as lm_head" in said) == (2, True)
    (folder / "model.safetensors").unlink()
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    code, _, said = audit(fairtone_command, syllables, folder)
    assert (code, "Pickled weights" in said) == (2, True)


@pytest.fixture
def whisper(tmp_path):
    """A Whisper that says 'a' for ever."""
    import transformers

    folder = tmp_path / "whisper"
    special = ["endoftext", "startoftranscript", "en", "zh", "transcribe", "notimestamps"]
    ids = {f"<|{name}|>": number for number, name in enumerate(special, 1)}
    tokenizer = transformers.WhisperTokenizer(vocab={"a": 0, **ids}, merges=[])
    tokenizer.add_special_tokens({"extra_special_tokens": list(ids)})
    marks = {"pad_token_id": 1, "bos_token_id": 1, "eos_token_id": 1, "decoder_start_token_id": 2}
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
    layers = {f"{half}_{key}": n for half in ("encoder", "decoder") for key, n in sizes.items()}
    torch.manual_seed(0)
    config = transformers.WhisperConfig(vocab_size=7, d_model=8, **layers, **marks)
    model = transformers.WhisperForConditionalGeneration(config)
    model.generation_config = transformers.GenerationConfig(
        **marks,
        suppress_tokens=list(ids.values()),
        is_multilingual=True,
        lang_to_id={"<|en|>": 3, "<|zh|>": 4},
        task_to_id={"transcribe": 5},
        no_timestamps_token_id=6,
    )
    for part in model, tokenizer, transformers.WhisperFeatureExtractor():
        part.save_pretrained(folder)
    return folder


def test_whisper_is_told_the_language_and_its_length_is_bounded(
    fairtone_command, whisper, syllables, tmp_path
):
    import soundfile

    rows = pd.read_csv(syllables)[:4].assign(language=["Cantonese", "en-GB", "eng", "Klingon"])
    manifest, csv = syllables.with_name("languages.csv"), tmp_path / "clips.csv"
    rows.to_csv(manifest, index=False)
    code, _, said = audit(fairtone_command, manifest, whisper, "--csv", csv, by="language")
    assert code == 0
    assert "told Chinese" in said
    assert "stopped in 4 clips" in said
    assert "manifest gives: Klingon." in said
    lengths_s = [soundfile.info(syllables.with_name(name)).duration for name in rows["audio"]]
    assert pd.read_csv(csv)["hypothesis"].tolist() == ["a" * (8 + int(24 * s)) for s in lengths_s]


def test_every_bad_recording_is_named_before_any_is_heard(fairtone_command, wav2vec2, syllables):
    rows = pd.read_csv(syllables)[:3].assign(split="test")
    rows.loc[1:, "audio"] = "bad1.wav", "bad2.wav"
    rows.to_csv(manifest := syllables.with_name("spoilt.csv"), index=False)
    for name in rows["audio"][1:]:
        syllables.with_name(name).write_text("nonsense")
    code, _, said = audit(fairtone_command, manifest, wav2vec2[0])
    assert (code, "There are 2 problems" in said, said.count(".wav is not audio")) == (2, True, 2)


@pytest.mark.filterwarnings("ignore::fairtone.errors.InputWarning")
def test_whisper_is_not_cut_where_it_does_not_repeat_itself(whisper, monkeypatch):
    model = load_model(str(whisper))
    sentence = "მე მიყვარს საქართველო და მისი ძველი სიმღერები"
    monkeypatch.setattr(model.tokenizer, "decode", lambda tokens: sentence[: len(tokens)])
    # It ends its text after one token for each character, which is over twice the limit of 20.
    generation, end = model.network.generation_config, 1
    generation.suppress_tokens.remove(end)
    generation.sequence_bias = [[[0], 100.0], [[0] * len(sentence) + [end], 1000.0]]
    silence = Audio(np.zeros(8000, np.float32), 16_000)
    assert model(silence) == sentence
    rows = pd.DataFrame({"audio": [silence] * 2, "text": sentence, "half": ["a", "b"]})
    assert not any(
        "stopped" in caveat.text for caveat in fairtone.audit(model, rows, "half").caveats
    )


@pytest.mark.filterwarnings("ignore::fairtone.errors.InputWarning")
def test_each_audit_counts_only_its_own_clips_in_which_whisper_was_stopped(whisper, syllables):
    model, rows = load_model(str(whisper)), pd.read_csv(syllables)[:2]
    rows = rows.assign(
        audio=[syllables.with_name(name) for name in rows["audio"]], half=["a", "b"]
    )
    for _ in range(2):
        caveats = fairtone.audit(model, rows, by="half", split="all").caveats
        assert any("stopped in 2 clips" in caveat.text for caveat in caveats)


@pytest.mark.filterwarnings("ignore::fairtone.errors.InputWarning")
def test_a_resumed_audit_counts_the_clips_in_which_whisper_was_stopped_before(whisper, syllables):
    rows = pd.read_csv(syllables)[:2].assign(half=["a", "b"], split="test")
    rows.to_csv(manifest := syllables.with_name("two.csv"), index=False)
    first, again, heard = load_model(str(whisper)), load_model(str(whisper)), []

    def interrupted(batch, attributes):
        if heard:
            raise KeyboardInterrupt
        heard.extend(batch)
        return again.predict(batch, attributes)

    first.batch_size, first.predict = 1, interrupted
    with pytest.raises(KeyboardInterrupt) as stop:
        fairtone.audit(first, manifest, by="half")
    assert "1 clip are kept" in stop.value.__notes__[0]
    caveats = fairtone.audit(str(whisper), manifest, by="half").caveats
    assert any("stopped in 2 clips" in caveat.text for caveat in caveats)


def test_whisper_reads_all_of_a_long_clip_and_keeps_a_batchs_order(whisper):
    short, long = (Audio(np.zeros(16_000 * seconds, np.float32), 16_000) for seconds in (1, 31))
    texts = load_model(str(whisper)).predict([long, short], {"language": "en"})
    assert len(texts[0]) > 448, "one window of 30 s has no more tokens than this"
    assert texts[1] == "a" * 32


def test_each_language_gets_its_own_adapter_or_is_refused(fairtone_command, syllables, tmp_path):
    import safetensors.torch
    import transformers

    marks = {"<unk>": 0, "|": 1, "<pad>": 3, "x": 4, "y": 5}
    vocabulary = {"eng": marks | {"e": 2}, "kat": marks | {"k": 2}}
    folder = ctc_checkpoint(
        tmp_path / "mms", vocabulary, adapter_attn_dim=4, do_stable_layer_norm=True
    )
    adapters = transformers.Wav2Vec2ForCTC.from_pretrained(folder)._get_adapters()
    for code, output in ("eng", 4), ("kat", 2):
        weights = {name: torch.zeros_like(values) for name, values in adapters.items()}
        weights["lm_head.bias"][output] = 1
        safetensors.torch.save_file(weights, f"{folder}/adapter.{code}.safetensors")
    rows, csv = pd.read_csv(syllables)[:2].assign(language=["eng", "ka"]), tmp_path / "clips.csv"
    rows.to_csv(manifest := syllables.with_name("adapters.csv"), index=False)
    assert audit(fairtone_command, manifest, folder, "--csv", csv, by="language")[0] == 0
    assert pd.read_csv(csv)["hypothesis"].tolist() == ["x", "k"]
    code, _, said = audit(fairtone_command, syllables, folder)
    assert (code, "such as eng, kat, and 'Mandarin' is not one of them" in said) == (2, True)
