"""What must hold for any input, tried on seeded random ones."""

import io
from types import SimpleNamespace

import mido
import numpy as np
import pandas as pd
import pretty_midi
import pytest
import torch

import fairtone
from fairtone.io.notes import Notes, notes_csv
from fairtone.io.notes.files import read_notes
from fairtone.io.notes.midi import notes_midi
from fairtone.models.transcription.configs import GRID, CompactConfig
from fairtone.models.transcription.decoding import Frames, Thresholds, decode
from fairtone.models.transcription.networks import build_network
from fairtone.models.transcription.networks.base import Encoded, Heads
from fairtone.models.transcription.networks.harmonic import frame_targets
from fairtone.models.transcription.transcriber import Transcriber


@pytest.fixture(params=range(12))
def rng(request):
    return np.random.default_rng(request.param)


def random_tune(rng, shortest_s, latest_start_s):
    """Notes that touch or have rests between them, and often repeat a pitch."""
    count = rng.integers(1, 40)
    length_s, rest_s = rng.uniform(shortest_s, 1, count), rng.choice([0, 0, 0.07, 0.6], count)
    steps_s = np.column_stack([rest_s, length_s]).ravel()
    onset_s, offset_s = (rng.uniform(0.1, latest_start_s) + steps_s.cumsum()).reshape(-1, 2).T
    return Notes(onset_s, offset_s, rng.choice(rng.uniform(36, 83, 4), count))


def assert_same_notes(found, notes, time_s, pitch):
    np.testing.assert_allclose(found.onset_s, notes.onset_s, rtol=0, atol=time_s)
    np.testing.assert_allclose(found.offset_s, notes.offset_s, rtol=0, atol=time_s)
    np.testing.assert_allclose(found.pitch_midi, notes.pitch_midi, rtol=0, atol=pitch)


def test_notes_come_back_from_the_bundled_models_frames(rng):
    notes = random_tune(rng, 0.12, 300)
    time_s = GRID.times_s(round(notes.offset_s[-1] / GRID.hop_s) + 9)
    targets = frame_targets(time_s, notes, None)
    pitch_midi = notes.pitch_midi[np.searchsorted(notes.onset_s[1:], time_s)]
    frames = Frames(targets.onset, targets.active, targets.active, pitch_midi, time_s * 0 + 1)
    assert_same_notes(decode(frames, Thresholds()), notes, 0.004, 0.05)


def test_notes_come_back_from_the_papers_frames_to_half_a_hop_and_a_semitone(rng):
    network = build_network(CompactConfig(low_midi=36, high_midi=83, width=8))
    notes = random_tune(rng, 0.12, 30)
    time_s = GRID.times_s(round(notes.offset_s[-1] / GRID.hop_s) + 9)
    targets = torch.tensor(np.array(network.targets(time_s, notes, None))).float()
    [labels] = network.true_condition(targets[:, None])
    frames = Frames(*network.frames(None, (labels + 1e-6).log()[None] + 5)[:, 0].numpy())
    assert_same_notes(decode(frames, Thresholds()), notes, GRID.hop_s / 2 + 1e-9, 0.5)


def test_notes_come_back_from_midi_and_csv(rng):
    notes = random_tune(rng, 0.002, 4 * 3600)
    assert_same_notes(read_notes(notes_midi(notes, pitch_bend=True)), notes, 0.0003, 0.0002)
    assert_same_notes(read_notes(notes_midi(notes)), notes, 0.0003, 0.5)
    assert_same_notes(read_notes(notes_csv(notes)), notes, 0.0005, 0.0005)


def test_midi_with_tempo_changes_is_read_as_another_library_reads_it(rng):
    tempo = [
        mido.MetaMessage("set_tempo", tempo=int(tempo), time=int(ticks))
        for tempo, ticks in rng.integers([200_000, 1], [1_500_000, 900], (8, 2))
    ]
    voice = [
        mido.Message(kind, note=int(key), time=int(rng.integers(1, 300)))
        for key in rng.integers(40, 44, 20)
        for kind in ("note_on", "note_off")
    ]
    buffer, tracks = io.BytesIO(), [mido.MidiTrack(tempo), mido.MidiTrack(voice)]
    mido.MidiFile(ticks_per_beat=int(rng.choice([96, 480])), tracks=tracks).save(file=buffer)
    theirs = pretty_midi.PrettyMIDI(io.BytesIO(buffer.getvalue())).instruments[0].notes
    expected = Notes(*np.array([(note.start, note.end, note.pitch) for note in theirs]).T)
    assert_same_notes(read_notes(buffer.getvalue()), expected, 1e-9, 0)


def far_hearing_network(chunk_frames, context_frames, cpu_chunks):
    """Its frames are differences of samples that lie as far off as its context allows."""

    def encode(rows):
        [samples] = rows
        centres = torch.arange(GRID.frame_count(len(samples))) * GRID.hop_samples
        reach = context_frames * GRID.hop_samples
        early, late = (
            samples[(centres + by).clamp(0, len(samples) - 1)] for by in (-reach, reach)
        )
        return Encoded(late - early)

    return SimpleNamespace(
        training=False,
        chunk_frames=chunk_frames,
        context_frames=context_frames,
        needs_full_chunks=False,
        cpu_chunks=cpu_chunks,
        heads=Heads(),
        head=torch.nn.Linear(1, 1),
        encode=encode,
        logits=lambda features, groups: features,
        frames=lambda encoded, logits: logits.expand(5, 1, -1),
    )


@pytest.mark.parametrize("cpu_chunks", [1, 2])
def test_where_chunks_are_cut_changes_no_frame(rng, cpu_chunks):
    chunk_frames, context_frames = map(int, rng.integers(1, 12, 2))
    for extra_samples in (-1, 0, 1, int(rng.integers(2, 3000))):
        count = int(rng.integers(2, 5)) * chunk_frames * GRID.hop_samples + extra_samples
        audio = fairtone.Audio(rng.normal(size=count).astype(np.float32), 16_000)
        whole, chunked = (
            Transcriber(
                far_hearing_network(size, context_frames, cpu_chunks), Thresholds()
            ).frames(audio)
            for size in (10**6, chunk_frames)
        )
        assert len(chunked.onset) == GRID.frame_count(count)
        np.testing.assert_allclose(chunked.onset, whole.onset, atol=1e-5)


def random_clips(rng):
    """Unequal groups of unequal speakers, with some scores missing."""
    group_of = np.repeat(list("abcd"), rng.integers(2, 7, 4))[: rng.integers(9, 24)]
    speakers = np.repeat(np.arange(len(group_of)), rng.integers(1, 6, len(group_of)))
    scores = rng.beta(4, 2, len(speakers))
    scores[1:][(np.diff(speakers) == 0) & (rng.random(len(speakers) - 1) < 0.2)] = np.nan
    return pd.DataFrame({"group": group_of[speakers], "speaker": speakers, "f1": scores})


def measured(clips, **options):
    return fairtone.gaps(clips, by="group", score="f1", **options).metrics["f1"]


def figures(result):
    groups = sorted((group.score, group.low, group.high) for group in result.groups.values())
    ends = [result.overall, result.gap, result.ratio, result.evidence.p_value]
    return [*ends, *(value for group in groups for value in group)]


def test_gaps_follow_their_definitions(rng):
    result = measured(clips := random_clips(rng))
    means = clips.groupby("group")["f1"].mean()
    assert (result.worst_group, result.best_group) == (means.idxmin(), means.idxmax())
    assert (result.overall, result.gap, result.ratio) == pytest.approx(
        (clips["f1"].mean(), means.max() - means.min(), means.min() / means.max())
    )
    assert 0 <= result.evidence.p_value <= 1
    for group in result.groups.values():
        assert group.speakers == 1 or 0 <= group.low <= group.score <= group.high <= 1


def test_neither_order_nor_names_change_a_gap(rng):
    clips = random_clips(rng)
    renamed = clips.assign(group=clips["group"].map(dict(zip("abcd", "zxyw", strict=True))))
    renamed["speaker"] = 100 - renamed["speaker"]
    shuffled = renamed.sample(frac=1, random_state=rng)
    assert figures(measured(shuffled)) == pytest.approx(figures(measured(clips)))


def test_repeating_every_clip_adds_no_evidence(rng):
    clips = random_clips(rng)
    once, thrice = measured(clips), measured(pd.concat([clips] * 3, ignore_index=True))
    assert (thrice.gap, thrice.evidence.p_value) == pytest.approx(
        (once.gap, once.evidence.p_value)
    )


def test_errors_have_the_gap_and_the_worst_group_of_their_scores(rng):
    clips = random_clips(rng)
    scores, errors = measured(clips), measured(clips.eval("f1 = 1 - f1"), lower_is_better=True)
    assert errors.worst_group == scores.worst_group
    assert (errors.gap, errors.evidence.p_value) == pytest.approx(
        (scores.gap, scores.evidence.p_value)
    )
