"""Small crops to train on, cut from photos so that targets appear at every useful size."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.boxes import areas, intersections
from seadet_ros.camera.decoding import decode_picture
from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.transforms import OPTICAL, Pose
from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.sim.clutter import log_uniform
from seadet_ros.sim.render import Figure, Weather, render
from seadet_ros.sim.shapes import DECOY_STYLES, TRAINING_STYLES, draw_shape
from seadet_ros.training.distilling import CELL_PX, CHANNELS, FeatureMaps
from seadet_ros.training.photo_pool import PhotoPool
from seadet_ros.training.props import add_sun, draw_prop, set_afloat
from seadet_ros.training.shores import Land, extended, find_land, occupied
from seadet_ros.training.sprites import Sprite, cut_sprites, paste, paste_solid
from seadet_ros.training.thermal import as_thermal

_SMALLEST_PX = 5.0
_RENDERED_SHARE, _THERMAL_SHARE = 0.1, 0.12
_SHORE_SHARE = 0.5
"""Of the tiles that have room for a shore above their boxes."""
_PROP_SHARES = {"buoy": 0.6, "vessel": 0.08, "floater": 0.06, None: 0.26}
"""None is a decoy."""
_MOSAIC_SHARES = (0.56, 0.4, 0.04)
"""Of crops with one, two and three tiles a side."""
_MOST_SCENERY_PHOTOS, _MOST_SPRITES, _MOST_LANDS = 4000, 1500, 600
"""These hold the scenery to about 150 MB."""


class Example(NamedTuple):
    pixels: np.ndarray
    boxes: np.ndarray
    """(boxes, 5): x1, y1, x2, y2 in pixels, then the class."""
    crowds: np.ndarray = np.zeros((0, 5))
    """The same, for regions that may hold unboxed objects of a class."""
    features: np.ndarray | None = None
    """The teacher's, for each cell. They are zero where it did not see what the crop shows."""


class Examples:
    """With `augment`, crops gain props, pasted targets, wavelets, roll and haze, and some are rendered."""

    def __init__(
        self,
        photos: Sequence[LabelledPhoto],
        names: Sequence[str],
        size_px: int,
        augment: bool,
        features: FeatureMaps | None = None,
    ) -> None:
        self._photos, self._names, self._augment = photos, list(names), augment
        self.size_px, self.class_count = size_px, len(names)
        self._renderable = [name for name in names if name in TRAINING_STYLES]
        self._pool, self._features = PhotoPool(photos, reuse=augment), features
        self._sprites: list[Sprite] = []
        self._lands: list[Land] = []
        if augment:
            self._gather_scenery()

    def draw(self, rng: np.random.Generator) -> Example:
        """One crop, or a mosaic of smaller ones, which holds more small targets."""
        side, count = self.size_px, 1 + rng.choice(len(_MOSAIC_SHARES), p=_MOSAIC_SHARES)
        cells = side // CELL_PX
        pixels, boxes, crowds = np.empty((side, side, 3), np.uint8), [], []
        features = np.zeros((cells, cells, CHANNELS), np.float32) if self._features else None
        for columns, rows in product(_cuts(rng, cells, count), _cuts(rng, cells, count)):
            (left, right), (top, bottom) = CELL_PX * np.array([columns, rows])
            tile = self._tile(rng, right - left, bottom - top)
            pixels[top:bottom, left:right] = tile.pixels
            boxes.append(tile.boxes + np.array([left, top, left, top, 0]))
            crowds.append(tile.crowds + np.array([left, top, left, top, 0]))
            if features is not None and tile.features is not None:
                features[slice(*rows), slice(*columns)] = tile.features
        return Example(pixels, np.concatenate(boxes), np.concatenate(crowds), features)

    def _tile(self, rng: np.random.Generator, width: int, height: int) -> Example:
        if not self._augment:
            return _crop(rng, *self._pool.draw(rng), width, height)[0]
        if self._renderable and rng.random() < _RENDERED_SHARE:
            tile = self._rendered(rng, width, height)
        else:
            tile = self._photographed(rng, width, height)
        if rng.random() < _THERMAL_SHARE:
            return tile._replace(pixels=as_thermal(rng, tile.pixels, tile.boxes[:, :4]))
        return tile._replace(pixels=_distort(rng, tile.pixels))

    def _photographed(self, rng: np.random.Generator, width: int, height: int) -> Example:
        photo, pixels = self._pool.draw(rng)
        tile, to_photo = _crop(rng, photo, pixels, width, height)
        own_boxes = len(tile.boxes)
        if self._features:
            tile = tile._replace(features=self._features.cut(photo.path, to_photo, width, height))
        levels = tile.boxes[:, 3]
        if waterline := self._add_shore(rng, tile, photo, to_photo):
            levels = np.array([waterline + 2])
            tile = self._with_sprites(rng, tile, levels, solid=True)
        elif rng.random() < 0.5:
            tile = self._with_sprites(rng, tile, levels, solid=False)
        if self._renderable and len(levels):
            tile = self._with_props(rng, tile, levels)
        if rng.random() < 0.6:
            _add_wavelets(rng, tile)
        if tile.features is not None:
            for x1, y1, x2, y2 in (tile.boxes[own_boxes:, :4] // CELL_PX).astype(int):
                tile.features[y1 : y2 + 1, x1 : x2 + 1] = 0
        return _roll(tile, rng.normal(0, 5)) if rng.random() < 0.3 else tile

    def _add_shore(
        self, rng: np.random.Generator, tile: Example, photo: LabelledPhoto, to_photo: np.ndarray
    ) -> int:
        """Covers the top of the tile with land from another photo. Returns its last row, or 0."""
        height, width = tile.pixels.shape[:2]
        spans = (occupied(photo)[:, 1::2] - to_photo[1, 2]) / to_photo[1, 1]
        waterline = int(spans[:, 0].min(initial=rng.uniform(0.35, 0.7) * height))
        low = (np.diff(spans) < height / 4).all()  # The top of a tall ship is far above the water.
        if not (low and self._lands and waterline > height / 5 and rng.random() < _SHORE_SHARE):
            return 0
        land = self._lands[rng.integers(len(self._lands))].part(rng, width, waterline)
        tile.pixels[:waterline] = land.pixels
        if self._features and tile.features is not None:
            rows, seen = round(waterline / CELL_PX), (land.photo, land.to_photo, width, height)
            tile.features[:rows] = self._features.cut(*seen)[:rows]
        return waterline

    def _gather_scenery(self) -> None:
        """Sprites and land, up to a fixed number, from photos taken at random."""
        rng = np.random.default_rng(0)
        for index in rng.permutation(len(self._photos))[:_MOST_SCENERY_PHOTOS]:
            photo = self._photos[index]
            pixels = read_photo(photo.path)
            if len(self._sprites) < _MOST_SPRITES:
                self._sprites += cut_sprites(pixels, photo.corners_in(pixels), photo.classes)
            if len(self._lands) < _MOST_LANDS and (land := find_land(rng, photo, pixels)):
                self._lands.append(land)

    def _with_sprites(
        self, rng: np.random.Generator, tile: Example, levels: np.ndarray, solid: bool
    ) -> Example:
        """Water is known to lie at the rows `levels`, so that is where they go."""
        pixels, boxes = tile.pixels, tile.boxes
        height, width = pixels.shape[:2]
        draw, most = (paste_solid, 0.6 * width) if solid else (paste, 40)
        for _ in range(rng.integers(1, 5) if len(levels) and self._sprites else 0):
            sprite = self._sprites[rng.integers(len(self._sprites))]
            shape = np.array(sprite.layers.shape[1::-1])
            # The smallest specks all look alike, so only the commonest class has any.
            common = sprite.kind == self._pool.commonest_class
            least = (_SMALLEST_PX + 1 if common else 2 * _SMALLEST_PX) + 10 * solid
            longest = log_uniform(rng, least, max(least, min(most, shape.max())), 1)[0]
            size = np.maximum(shape * longest / shape.max(), 2).round().astype(int)
            x2 = rng.integers(width) + 1
            y2 = round(rng.choice(levels) + rng.exponential(8))
            box = np.r_[(x2, y2) - size, x2, y2]
            clear = not intersections(np.add(box, (-3, -3, 3, 3)), boxes[:, :4]).any()
            if min(box) >= 0 and y2 < height and clear and draw(rng, pixels, sprite, box):
                boxes = np.r_[boxes, [[*box, sprite.kind]]]
        return tile._replace(pixels=pixels, boxes=boxes)

    def _with_props(self, rng: np.random.Generator, tile: Example, levels: np.ndarray) -> Example:
        """They float at one of the rows `levels` or nearer, and hide little of any."""
        pixels, boxes = tile.pixels, tile.boxes
        height, width = pixels.shape[:2]
        if rng.random() < 0.06:
            pixels = add_sun(rng, pixels, boxes[:, 1].min(initial=levels.min()))
        for _ in range(rng.choice([0, 0, 0, 1, 2, 3])):
            name = list(_PROP_SHARES)[rng.choice(len(_PROP_SHARES), p=list(_PROP_SHARES.values()))]
            if name and name not in self._renderable:
                continue
            styles = TRAINING_STYLES[name] if name else DECOY_STYLES
            level = rng.choice(levels)
            y2 = int(level + (height - level) * rng.random() ** 2)  # Most of the sea is far off.
            most = max(10, 0.9 * min(y2, width))
            longest = log_uniform(rng, 7 if rng.random() < 0.75 else 0.6 * most, most, 1)[0]
            shape = draw_shape(styles[rng.integers(len(styles))], rng)
            prop = draw_prop(rng, shape, longest, marked=name == "buoy")
            x1 = rng.integers(max(width - prop.shape[1], 1))
            box = np.array([x1, y2 - len(prop), x1 + prop.shape[1], y2])
            hides = intersections(box, boxes[:, :4]) > 0.2 * areas(boxes[:, :4])
            fits = box[1] >= 0 and box[2] <= width and not hides.any()
            if fits and set_afloat(rng, pixels, prop, box) and name:
                boxes = np.r_[boxes, [[*box, self._names.index(name)]]]
        return tile._replace(pixels=pixels, boxes=boxes)

    def _rendered(self, rng: np.random.Generator, width: int, height: int) -> Example:
        focal = log_uniform(rng, 300, 40_000, 1)[0]
        height_m, heading = rng.uniform(1.5, 6), rng.uniform(-3, 3)
        camera = Pose.from_euler((0, 0, height_m), roll=rng.normal(0, 0.06), yaw=heading) @ OPTICAL
        names = rng.choice(self._renderable, rng.choice([0, 1, 1, 1, 2]))
        figures = []
        for name in names:
            size_m = rng.uniform(5, 25) if name == "vessel" else rng.uniform(0.8, 3)
            range_m = size_m * focal / log_uniform(rng, 8, 0.7 * height, 2).max()
            bearing = heading + rng.uniform(-0.4, 0.4) * width / focal
            styles = TRAINING_STYLES[name]
            figures.append(
                Figure(
                    draw_shape(styles[rng.integers(len(styles))], rng),
                    range_m * np.array([np.cos(bearing), np.sin(bearing), 0]),
                    size_m,
                    heel_rad=rng.normal(0, 0.03 if name == "vessel" else 0.12),
                    aspect=rng.choice([-1, 1]) * rng.uniform(0.4 if name == "vessel" else 0.9, 1.1),
                )
            )
        ranges_m = [float(np.linalg.norm(figure.position)) for figure in figures]
        horizon = height * rng.uniform(0.6, 0.9) - focal * height_m / min(
            ranges_m, default=focal / 20
        )
        lens = Lens(width, height, (focal, focal), (width / 2, horizon))
        weather = Weather(
            sky=tuple(np.array(Weather.sky) + rng.normal(0, 15, 3)),
            haze=tuple(np.array(Weather.haze) * rng.uniform(0.7, 1.1)),
            water=tuple(np.array(Weather.water) * rng.uniform(0.6, 1.4) + rng.normal(0, 8, 3)),
            visibility_m=max(3 * max(ranges_m, default=0), rng.uniform(4000, 30_000)),
            wave_contrast=rng.uniform(0.03, 0.25),
            light=rng.uniform(0.4, 1.05),
            glitter=max(rng.uniform(-0.6, 1.5), 0),
            whitecaps=max(rng.uniform(-0.6, 1.1), 0),
            softness_px=rng.choice([1, 1.5, 4]),
        )
        pixels, boxes = render(lens, camera, weather, figures, rng.uniform(0, 100))
        rows = [
            [*box, self._names.index(name)]
            for box, name in zip(boxes, names, strict=True)
            if box is not None
        ]
        return Example(pixels, np.array(rows).reshape(-1, 5))


def _cuts(rng: np.random.Generator, cells: int, count: int) -> list[tuple[int, int]]:
    """The starts and stops of `count` parts of a side, which are of roughly one length."""
    inner = (np.arange(1, count) + rng.uniform(-0.25, 0.25, count - 1)) * cells / count
    return list(pairwise([0, *inner.round().astype(int), cells]))


def _crop(
    rng: np.random.Generator, photo: LabelledPhoto, pixels: np.ndarray, width: int, height: int
) -> tuple[Example, np.ndarray]:
    """Most crops are placed on a box; the rest on some other detail, to learn what is no target.

    Also returns the matrix that takes the crop's pixels to shares of the photo's size.
    """
    size = np.array(pixels.shape[1::-1])
    corners, crop = photo.corners_in(pixels), np.array([width, height])
    if len(corners) and rng.random() < 0.75:
        box = corners[rng.integers(len(corners))]
        longest = max(box[2] - box[0], box[3] - box[1], 1.0)
        most = min(np.clip(longest / 20, 1.4, 2.5), 1.1 * crop.min() / longest)
        least = min(most, max(_SMALLEST_PX / longest, 0.6 * min(crop / size), min(most, 1.4) / 5))
        scale = log_uniform(rng, least, most, 1)[0]
        room = np.maximum(crop - (box[2:] - box[:2]) * scale, 16)
        centre = (box[:2] + box[2:]) / 2 + rng.uniform(-0.5, 0.5, 2) * room / scale
    else:
        scale = log_uniform(rng, min(1.2, max(crop / size)), 1.3, 1)[0]
        centre = rng.choice(_details(photo.path)) + rng.uniform(-0.4, 0.4, 2) * crop / scale
    span = np.maximum(crop / (scale * rng.uniform(0.9, 1.1, 2)), 1).astype(int)
    spare = size - span
    origin = (centre - span / 2).clip(np.minimum(spare, 0), np.maximum(spare, 0)).astype(int)

    low, high, stretch = np.maximum(origin, 0), np.minimum(origin + span, size), crop / span
    start = np.round((low - origin) * stretch).astype(int)
    stop = np.maximum(np.round((high - origin) * stretch).astype(int), start + 1)
    inner = cv2.resize(
        pixels[low[1] : high[1], low[0] : high[0]], stop - start, interpolation=cv2.INTER_AREA
    )
    objects = (occupied(photo) * np.tile(size, 2) - np.tile(low, 2)) * np.tile(stretch, 2)
    out = extended(inner, objects, np.r_[start, crop - stop].clip(min=0))[:height, :width]
    regions = np.r_[corners, photo.crowds[:, :4] * np.tile(size, 2)]
    whole = (regions - np.tile(origin, 2)) * np.tile(stretch, 2)
    to_photo = np.r_[np.c_[np.diag(1 / stretch), origin] / size[:, None], [[0, 0, 1]]]
    if rng.random() < 0.5:
        out, whole[:, [0, 2]] = out[:, ::-1], width - whole[:, [2, 0]]
        to_photo = to_photo @ [[-1, 0, width], [0, 1, 0], [0, 0, 1]]
    seen, crowds = np.split(whole.clip(0, np.tile(crop, 2)), [len(corners)])
    keep = areas(seen) > 0.3 * areas(whole[: len(corners)])
    keep &= (seen[:, 2:] - seen[:, :2]).max(axis=1) >= 3
    boxes, crowds = np.c_[seen, photo.classes][keep], np.c_[crowds, photo.crowds[:, 4]]
    return Example(np.ascontiguousarray(out), boxes, crowds[areas(crowds[:, :4]) > 0]), to_photo


@lru_cache(maxsize=20_000)
def _details(path: Path) -> np.ndarray:
    """(points, 2): the middle of a photo, and its corners and specks, spread well apart."""
    grey = cv2.cvtColor(read_photo(path), cv2.COLOR_BGR2GRAY)
    found = cv2.goodFeaturesToTrack(grey, 30, 0.001, max(grey.shape) / 12)
    return np.r_[
        [np.divide(grey.shape[::-1], 2)], np.reshape([] if found is None else found, (-1, 2))
    ]


def _add_wavelets(rng: np.random.Generator, tile: Example) -> None:
    """The thin streaks that a low wave makes on calm water. Unlike a boat, they taper to nothing."""
    height, width = tile.pixels.shape[:2]
    for _ in range(rng.integers(1, 7)):
        length = int(log_uniform(rng, 16, 80, 1)[0])
        level = rng.choice(tile.boxes[:, 3]) if len(tile.boxes) else rng.integers(height)
        x, y = rng.integers(max(width - length, 1)), round(level + rng.normal(5, 25))
        patch = tile.pixels[max(y, 0) : max(y + 13, 0), x : x + length]
        box = np.array([x, y, x + length, y + 13])
        if patch.shape[:2] != (13, length) or intersections(box, tile.boxes[:, :4]).any():
            continue
        along = np.linspace(-1, 1, length)
        crest = (
            6 + rng.normal(0, 0.5) + length / 60 * np.polyval([*rng.normal(0, 0.5, 2), 0], along)
        )
        rows = (np.arange(13)[:, None] - crest) / rng.uniform(0.55, 0.75 + length / 110)
        uneven = np.interp(along, np.linspace(-1, 1, length // 4), rng.uniform(0.6, 1, length // 4))
        shade = np.exp(-(rows**2) / 2) - rng.uniform(0, 0.25) * np.exp(-((abs(rows) - 3) ** 2) / 2)
        depth = log_uniform(rng, 0.1, 0.65, 1)[0] * rng.choice([1, 1, 1, -0.7])
        shade *= depth * uneven * (1 - along**2) ** rng.uniform(0.8, 2.5)
        patch[:] = (patch * (1 - shade[..., None])).round().clip(0, 255)


def _roll(tile: Example, degrees: float) -> Example:
    height, width = tile.pixels.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    pixels = cv2.warpAffine(tile.pixels, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    boxes, crowds = (_turned(rows, turn, width, height) for rows in (tile.boxes, tile.crowds))
    if (features := tile.features) is not None:
        cells = features.shape[1::-1]
        turn = cv2.getRotationMatrix2D(((cells[0] - 1) / 2, (cells[1] - 1) / 2), degrees, 1)
        features = cv2.warpAffine(features, turn, cells, flags=cv2.INTER_NEAREST)
    return Example(pixels, boxes, crowds, features)


def _turned(boxes: np.ndarray, turn: np.ndarray, width: int, height: int) -> np.ndarray:
    """Boxes turn as the ellipses inside them do: turning their corners would swell them."""
    low, high = boxes[:, :2], boxes[:, 2:4]
    centres = (low + high) / 2 @ turn[:, :2].T + turn[:, 2]
    reach = np.sqrt(((high - low) / 2) ** 2 @ turn[:, :2].T ** 2)
    corners = np.c_[centres - reach, centres + reach].clip(0, (width, height) * 2)
    inside = (corners[:, 2:] - corners[:, :2]).min(axis=1, initial=np.inf) > 1
    return np.c_[corners, boxes[:, 4]][inside]


def _distort(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """Other light, haze, glare, focus, sensor noise and compression."""
    saturation = rng.uniform(0.6, 1.5) if rng.random() < 0.92 else 0.0
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.12:
        mixing = mixing[rng.permutation(3)]
    contrast = rng.uniform(0.6, 1.45)
    gains = contrast * rng.uniform(0.9, 1.1, (3, 1))
    lift = (1 - contrast) * pixels[::8, ::8].mean() + rng.normal(0, 18)
    pixels = cv2.transform(pixels, np.c_[gains * mixing, np.full(3, lift)])
    if rng.random() < 0.12:
        veil = (rng.random((3, 3, 1)) ** 3 * rng.uniform(20, 110)).repeat(3, 2).astype(np.uint8)
        pixels = cv2.add(pixels, cv2.resize(veil, pixels.shape[1::-1]))
    if rng.random() < 0.3:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.1))
    if rng.random() < 0.25:
        grain = rng.standard_normal((*pixels.shape[:2], 1), np.float32) * rng.uniform(1, 5)
        pixels = (pixels + grain).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.2:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95)))
        pixels = decode_picture(cv2.imencode(".jpg", pixels, quality)[1])
    return pixels
