"""Small crops to train on, cut from photos so that targets appear at every useful size."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from seadet_ros.camera.boxes import areas, intersections
from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.transforms import OPTICAL, Pose
from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.sim.clutter import log_uniform
from seadet_ros.sim.render import Figure, Weather, render
from seadet_ros.sim.shapes import DECOY_STYLES, TRAINING_STYLES, draw_shape
from seadet_ros.training.augmenting import add_wavelets, distort, roll
from seadet_ros.training.cropping import SMALLEST_PX, Example, random_crop
from seadet_ros.training.distilling import CELL_PX, CHANNELS, FeatureMaps
from seadet_ros.training.photo_pool import PhotoPool
from seadet_ros.training.props import add_sun, draw_prop, set_afloat
from seadet_ros.training.shores import Land, find_land, occupied
from seadet_ros.training.sprites import Sprite, cut_sprites, paste, paste_solid
from seadet_ros.training.thermal import as_thermal

_RENDERED_SHARE, _THERMAL_SHARE = 0.1, 0.12
_SHORE_SHARE = 0.5
"""The share of tiles that get a shore, among those with room for one above their boxes."""
_PROP_SHARES = {"buoy": 0.6, "vessel": 0.08, "floater": 0.06, None: 0.26}
"""How often each class of synthetic object is drawn. None is an unlabelled distractor."""
_MOSAIC_SHARES = (0.56, 0.4, 0.04)
"""The shares of crops with one, two and three tiles along each side."""
_MOST_SCENERY_PHOTOS, _MOST_SPRITES, _MOST_LANDS = 4000, 1500, 600
"""These hold the scenery to about 150 MB."""


class Examples:
    """Draws training crops.

    With `augment`, they gain synthetic objects, pasted targets, small waves, roll and haze, and
    some are fully rendered.
    """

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
            tile = self.tile(rng, right - left, bottom - top)
            pixels[top:bottom, left:right] = tile.pixels
            boxes.append(tile.boxes + np.array([left, top, left, top, 0]))
            crowds.append(tile.crowds + np.array([left, top, left, top, 0]))
            if features is not None and tile.features is not None:
                features[slice(*rows), slice(*columns)] = tile.features
        return Example(pixels, np.concatenate(boxes), np.concatenate(crowds), features)

    def tile(self, rng: np.random.Generator, width: int, height: int) -> Example:
        """One crop of any size."""
        if not self._augment:
            return random_crop(rng, *self._pool.draw(rng), width, height)[0]
        if self._renderable and rng.random() < _RENDERED_SHARE:
            tile = self._rendered(rng, width, height)
        else:
            tile = self._photographed(rng, width, height)
        if rng.random() < _THERMAL_SHARE:
            return tile._replace(pixels=as_thermal(rng, tile.pixels, tile.boxes[:, :4]))
        return tile._replace(pixels=distort(rng, tile.pixels))

    def _photographed(self, rng: np.random.Generator, width: int, height: int) -> Example:
        photo, pixels = self._pool.draw(rng)
        tile, to_photo = random_crop(rng, photo, pixels, width, height)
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
            add_wavelets(rng, tile)
        if tile.features is not None:
            for x1, y1, x2, y2 in (tile.boxes[own_boxes:, :4] // CELL_PX).astype(int):
                tile.features[y1 : y2 + 1, x1 : x2 + 1] = 0
        return roll(tile, rng.normal(0, 5)) if rng.random() < 0.3 else tile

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
        """Pastes real targets near the rows `levels`, where water is known to lie."""
        pixels, boxes = tile.pixels, tile.boxes
        height, width = pixels.shape[:2]
        draw, most = (paste_solid, 0.6 * width) if solid else (paste, 40)
        for _ in range(rng.integers(1, 5) if len(levels) and self._sprites else 0):
            sprite = self._sprites[rng.integers(len(self._sprites))]
            shape = np.array(sprite.layers.shape[1::-1])
            # The smallest objects all look alike, so only the commonest class is pasted that small.
            common = sprite.kind == self._pool.commonest_class
            least = (SMALLEST_PX + 1 if common else 2 * SMALLEST_PX) + (10 if solid else 0)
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
        """Adds synthetic objects at one of the rows `levels` or nearer. They hide little of any box."""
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
        nearest_m = min(ranges_m, default=focal / 20)
        horizon = height * rng.uniform(0.6, 0.9) - focal * height_m / nearest_m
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
