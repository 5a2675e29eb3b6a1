"""From singing to notes: the network, its targets, decoding and scoring."""
