from fairtone.pitch_tracking import track_pitch as track_pitch
