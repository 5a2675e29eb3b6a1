"""How the measured properties of audio, and changes to them, are written."""

from dataclasses import asdict

from fairtone.pitch import midi_to_hz, note_name

# Each field of `Measurements`: its name, its unit, and the decimals that it is written with.
PROPERTIES = {
    "pitch_midi": ("Pitch", "note", 0),
    "tract_length_cm": ("Vocal tract", "cm", 1),
    "syllables_per_s": ("Tempo", "syllables/s", 1),
    "level_db": ("Level", "dBFS", 0),
    "snr_db": ("Signal-to-noise ratio", "dB", 0),
    "bandwidth_hz": ("Bandwidth", "Hz", 0),
}
_SETTINGS = {
    "semitones": "pitch {:+.3g} semitones",
    "formant_ratio": "formants × {:.2f}",
    "speed": "tempo × {:.2f}",
    "gain_db": "level {:+.0f} dB",
    "snr_db": "noise added at an SNR of {:.0f} dB",
    "cutoff_hz": "cut off at {:.0f} Hz",
}


def property_title(name: str) -> str:
    title, unit, _ = PROPERTIES[name]
    return f"{title} ({unit})"


def property_value(name: str, value: float) -> str:
    if name == "pitch_midi":
        return f"{note_name(value)} ({midi_to_hz(value):.0f} Hz)"
    _, unit, decimals = PROPERTIES[name]
    return f"{value:z.{decimals}f} {unit}"


def change_words(condition: str) -> str:
    """Word one change, given as `fairtone corpus intervene` takes it."""
    from fairtone.interventions.catalogue import parse_intervention

    settings = asdict(parse_intervention(condition))  # type: ignore[call-overload]
    return ", ".join(_SETTINGS[name].format(value) for name, value in settings.items())
