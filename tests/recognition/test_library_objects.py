"""A pipeline and a hub classifier as a model, and a Dataset as a corpus."""

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
import transformers

import fairtone
from fairtone import InputError
from fairtone.corpus.manifest import read_manifest
from fairtone.models.loading import load_model
from tiny_networks import checkpoint, ctc_checkpoint, whisper_checkpoint

pytestmark = pytest.mark.filterwarnings("ignore::fairtone.errors.InputWarning")


def samples_of(manifest):
    return [clip.load_audio().samples for clip in read_manifest(manifest).split("test").clips]


def test_a_ctc_pipeline_is_audited_as_it_runs(syllables, tmp_path):
    pipeline = transformers.pipeline("automatic-speech-recognition", ctc_checkpoint(tmp_path))
    expected = [output["text"] for output in pipeline(samples_of(syllables))]
    assert fairtone.audit(pipeline, syllables, "speaker").clips["hypothesis"].tolist() == expected
    assert len(set(expected)) > 3
    blip = pd.DataFrame({"audio": [fairtone.Audio(np.zeros(300), 16_000)], "text": "a", "x": "y"})
    assert len(fairtone.audit(pipeline, blip, "x").clips) == 1


def test_a_pipeline_that_guesses_the_language_says_so(syllables, tmp_path):
    rows = pd.read_csv(syllables)[20::6].drop(columns="language")
    rows.to_csv(manifest := syllables.with_name("no-language.csv"), index=False)
    folder = whisper_checkpoint(tmp_path)
    for settings in {}, {"language": "de"}:
        pipeline = transformers.pipeline(
            "automatic-speech-recognition", folder, max_new_tokens=2, generate_kwargs=settings
        )
        caveats = fairtone.audit(pipeline, manifest, "speaker").caveats
        assert any("guess the language" in caveat.text for caveat in caveats) != bool(settings)


@pytest.mark.parametrize("is_pipeline", [False, True])
def test_the_language_option_beats_the_column(syllables, tmp_path, is_pipeline):
    folder = whisper_checkpoint(tmp_path)
    if is_pipeline:
        model = transformers.pipeline("automatic-speech-recognition", folder, max_new_tokens=2)
        network = model.model
    else:
        model = load_model(folder)
        network = model.network
    pd.read_csv(syllables)[20::6].to_csv(manifest := syllables.with_name("pair.csv"), index=False)
    inputs, embedding = [], network.get_decoder().embed_tokens
    embedding.register_forward_pre_hook(lambda _, given: inputs.append(given[0][0].tolist()))
    for option, token in (None, "<|zh|>"), ("German", "<|de|>"):
        inputs.clear()
        fairtone.audit(model, manifest, "speaker", language=option)
        assert inputs[0][1] == network.generation_config.lang_to_id[token]
    with pytest.raises(InputError, match=r"has no language 'Germn'\. Did you mean 'german'"):
        fairtone.audit(model, manifest, "speaker", language="Germn")


def test_a_classifier_by_its_folder_or_its_pipeline(scenes, tmp_path):
    config = transformers.AutoConfig.from_pretrained(checkpoint(tmp_path))
    config.id2label, config.label2id = {0: "park", 1: "tram"}, {"park": 0, "tram": 1}
    torch.manual_seed(0)
    network = transformers.Wav2Vec2ForSequenceClassification(config).eval()
    extractor, clips = transformers.Wav2Vec2FeatureExtractor(), samples_of(scenes)
    # Centred logits give both classes.
    logits = network(**extractor(clips, sampling_rate=16_000, return_tensors="pt")).logits
    network.classifier.bias.data -= logits.mean(0).detach()
    for part in network, extractor:
        part.save_pretrained(tmp_path)
    pipeline = transformers.pipeline("audio-classification", str(tmp_path))
    expected = [classes[0]["label"] for classes in pipeline(clips)]
    assert set(expected) == {"park", "tram"}
    for model in tmp_path, pipeline:
        assert fairtone.audit(model, scenes, "city").clips["predicted"].tolist() == expected


@pytest.mark.parametrize("form", ["bytes", "path", "array", "text"])
def test_a_dataset_gives_what_its_manifest_gives(syllables, form):
    datasets = pytest.importorskip("datasets")

    def model(audio):
        return "a1" if audio.duration_s < 0.25 else "o2"

    def cell(path):
        if form == "array":
            return {"array": soundfile.read(path)[0].tolist(), "sampling_rate": 16_000}
        if form == "text":
            return str(path)
        return {"bytes": path.read_bytes() if form == "bytes" else None, "path": str(path)}

    def part(rows):
        cells = [cell(syllables.with_name(name)) for name in rows["audio"]]
        columns = {"audio": cells, "sentence": list(rows["text"]), "group": list(rows.index % 2)}
        dataset = datasets.Dataset.from_dict(columns | {"speaker_id": list(rows["speaker"])})
        dataset = dataset.cast_column("group", datasets.ClassLabel(names=["even", "odd"]))
        has_files = form in ("bytes", "path")
        return dataset.cast_column("audio", datasets.Audio()) if has_files else dataset

    rows = pd.read_csv(syllables)
    rows = rows.assign(group=["even", "odd"] * 16).drop(columns=["language", "synthetic"])
    rows.to_csv(manifest := syllables.with_name("grouped.csv"), index=False)
    expected = fairtone.audit(model, manifest, "group")
    splits = {"train": part(rows[:16]), "other": part(rows[16:20]), "test.clean": part(rows[20:])}
    for corpus in splits["test.clean"], datasets.DatasetDict(splits):
        result = fairtone.audit(model, corpus, "group")
        assert result.to_dict()["metrics"] == expected.to_dict()["metrics"]
        assert result.clips["hypothesis"].tolist() == expected.clips["hypothesis"].tolist()
        assert ("path" in result.clips) == (form in ("bytes", "path"))
