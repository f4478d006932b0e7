"""Chooses the photos to cut crops from, and keeps only a few of them in memory."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.recordings.pictures import read_photo

_MOST_PHOTOS, _MOST_BYTES = 128, 256_000_000
"""A batch takes about 50 photos, so this many keeps it varied."""
_REUSE_SHARE = 0.8
"""Each decoded photo is then used five times on average, which makes decoding a small part of a step.
"""
_RARITY_POWER = 0.4
"""At 0, every photo is drawn equally often. At 1, every class is."""
_WIDEST_PX = 1000
"""A photo is drawn in proportion to its side, up to this: a small one holds few distinct crops."""


class PhotoPool:
    """Without `reuse`, a draw depends on the generator alone, and not on earlier draws."""

    def __init__(self, photos: Sequence[LabelledPhoto], reuse: bool) -> None:
        self._photos, self._reuse = photos, reuse
        self._held: deque[tuple[LabelledPhoto, np.ndarray]] = deque(maxlen=_MOST_PHOTOS)
        photos_with = np.bincount(np.concatenate([np.unique(p.classes) for p in photos]))
        self.commonest_class = photos_with.argmax()
        rarest = np.array([photos_with[p.classes].min(initial=len(photos)) for p in photos])
        # A photo of fifty like buoys would otherwise outweigh all the other kinds.
        crowding = np.array([max(1, len(p.classes) / 4) for p in photos])
        sides_px = np.sqrt([read_photo(photo.path)[..., 0].size for photo in photos])
        weights = (rarest * crowding) ** -_RARITY_POWER * sides_px.clip(max=_WIDEST_PX)
        self._chances = weights / weights.sum()

    @property
    def held_bytes(self) -> int:
        return sum(pixels.nbytes for _, pixels in self._held)

    def draw(self, rng: np.random.Generator) -> tuple[LabelledPhoto, np.ndarray]:
        """A photo and its pixels, which are not to be changed."""
        if self._held and rng.random() < _REUSE_SHARE:
            return self._held[rng.integers(len(self._held))]
        photo = self._photos[rng.choice(len(self._photos), p=self._chances)]
        drawn = photo, read_photo(photo.path)
        if self._reuse:
            self._held.append(drawn)
            while self.held_bytes > _MOST_BYTES:
                self._held.popleft()
        return drawn
