"""Write a copy of a harmonic transcriber with a narrower timbre branch and LSTM, to train further.

    python -m experiments.fairtone_notes.narrow_model CORPORA MODEL OUT

Each layer keeps the units from which the rest are best predicted, on solo and accompanied clips of
the train splits. That linear prediction is folded into the weights that read the layer.
"""

import argparse
import shutil
from pathlib import Path

import scipy.linalg
import torch
from torch import Tensor, nn

from experiments.fairtone_notes.mixes import BACKING, examples_of, over_backing
from fairtone.models.folders import TRAINING_RECORD_FILE, find_model
from fairtone.models.transcription.networks import build_network
from fairtone.models.transcription.transcriber import Transcriber, read_transcriber
from fairtone.training.scoring import audio_of

CLIPS_PER_CORPUS = 12
LSTM_GATES = 4
DIRECTIONS = ("", "_reverse")
Weights = dict[str, Tensor]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of the corpora")
    parser.add_argument("model")
    parser.add_argument("out", type=Path)
    parser.add_argument("--timbre-channels", type=int, default=32)
    parser.add_argument("--recurrent-units", type=int, default=64)
    arguments = parser.parse_args()
    wide = read_transcriber(arguments.model)
    widths = {key: getattr(arguments, key) for key in ("timbre_channels", "recurrent_units")}
    narrow = build_network(wide.network.config.model_copy(update=widths))
    weights, outputs = wide.network.state_dict(), layer_outputs(wide, arguments.corpora)
    narrow_timbre(weights, outputs, [block[0].out_channels for block in narrow.timbre])
    narrow_lstm(weights, outputs, arguments.recurrent_units)
    narrow.load_state_dict(weights)
    arguments.out.mkdir()
    shutil.copy(find_model(arguments.model) / TRAINING_RECORD_FILE, arguments.out)
    Transcriber(narrow, wide.thresholds).save(arguments.out)


def layer_outputs(model: Transcriber, corpora: Path) -> dict[str, Tensor]:
    """Return samples of each layer's output, (samples, units)."""
    network, outputs = model.network, dict[str, list[Tensor]]()
    first_layer = nn.LSTM(
        network.recurrent.input_size, network.recurrent.hidden_size, bidirectional=True
    )
    first_layer.load_state_dict(network.recurrent.state_dict(), strict=False)

    def keep(name: str, output: Tensor) -> None:
        outputs.setdefault(name, []).append(output[::3].flatten(0, -2).clone())

    def keep_lstm(_: nn.Module, inputs: tuple[Tensor], output: tuple[Tensor, ...]) -> None:
        keep("recurrent.0", first_layer(inputs[0][0])[0])
        keep("recurrent.1", output[0][0])

    network.recurrent.register_forward_hook(keep_lstm)
    for number, block in enumerate(network.timbre):
        block.register_forward_hook(
            lambda _, __, maps, name=f"timbre.{number}": keep(name, maps[0].movedim(0, -1))
        )
    backing = examples_of(corpora, BACKING, "train")
    for name in ("ssvd", "mir1k", "qbsh"):
        clips = examples_of(corpora, name, "train")
        clips = clips[:: len(clips) // CLIPS_PER_CORPUS]
        for clip in [*clips, *over_backing(clips, backing)]:
            model.frames(audio_of(clip))
    return {name: torch.cat(parts).double() for name, parts in outputs.items()}


def chosen_units(output: Tensor, readers: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return the units to keep, and the map, (all, kept), from their output to every unit's.

    ``readers`` are the weights that read the layer, with its units on the second axis.
    """
    influence = readers.transpose(0, 1).flatten(1).norm(dim=1)
    order = scipy.linalg.qr(output * influence, mode="r", pivoting=True)[1]
    kept = torch.from_numpy(order[:count]).long().sort().values
    return kept, torch.linalg.lstsq(output[:, kept], output).solution.T.float()


def narrow_timbre(weights: Weights, outputs: dict[str, Tensor], widths: list[int]) -> None:
    readers = [f"timbre.{number}.0.weight" for number in range(1, len(widths))]
    for number, reader in enumerate([*readers, "timbre_summary.0.weight"]):
        layer = f"timbre.{number}"
        output, reading = outputs[layer], weights[reader]
        is_linear = reading.dim() == 2
        if is_linear:
            reading = reading.unflatten(1, (-1, output.shape[1])).mT
        kept, to_all = chosen_units(output, reading, widths[number])
        reading = torch.einsum("oa...,ak->ok...", reading, to_all)
        weights[reader] = reading.mT.flatten(1) if is_linear else reading
        for name, values in weights.items():
            if name.startswith(f"{layer}.") and values.dim():
                weights[name] = values[kept]


def narrow_lstm(weights: Weights, outputs: dict[str, Tensor], units: int) -> None:
    second_layer = [f"recurrent.weight_ih_l1{direction}" for direction in DIRECTIONS]
    for layer, readers in enumerate([second_layer, ["head.weight"]]):
        halves, maps = outputs[f"recurrent.{layer}"].chunk(2, dim=1), []
        reading = torch.cat([weights[name] for name in readers]).chunk(2, dim=1)
        for direction, output, read in zip(DIRECTIONS, halves, reading, strict=True):
            own = f"recurrent.weight_hh_l{layer}{direction}"
            kept, to_all = chosen_units(output, torch.cat([read, weights[own]]), units)
            weights[own] = weights[own] @ to_all
            for name, values in weights.items():
                if name.endswith(f"_l{layer}{direction}"):
                    weights[name] = values.unflatten(0, (LSTM_GATES, -1))[:, kept].flatten(0, 1)
            maps.append(to_all)
        for name in readers:
            weights[name] = weights[name] @ torch.block_diag(*maps)


if __name__ == "__main__":
    main()
