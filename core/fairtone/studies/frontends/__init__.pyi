from .banks import (
    Band as Band,
    Bank as Bank,
    BankOptions as BankOptions,
    build_bank as build_bank,
    build_banks as build_banks,
)
from .singers import (
    STUDY as STUDY,
    SingerStudy as SingerStudy,
    read_singer_studies as read_singer_studies,
)
from .spectrograms import (
    Excerpt as Excerpt,
    Spectrogram as Spectrogram,
    Window as Window,
    spectrogram as spectrogram,
    track_within as track_within,
)
from .voices import (
    Shifts as Shifts,
    Voice as Voice,
    bank_caveats as bank_caveats,
    is_silent as is_silent,
    measure_voice as measure_voice,
    quarter_tone_shifts as quarter_tone_shifts,
)
