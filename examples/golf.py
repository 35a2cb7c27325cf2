"""Quinlan's 14 days, by ID3: the outlook first, and then humidity and wind."""

from pathlib import Path

import treec

days = Path(__file__).with_name("golf.csv")
print(treec.splits(days, "play", task="classification"), end="\n\n")
model = treec.learn(days, "play", algorithm="id3")
print(*model.rules(), sep="\n")
