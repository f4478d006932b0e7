"""CameraInfo, as its definition and REP-104 have it."""

from dataclasses import replace

import numpy as np

from seadet_ros.camera.lens import Lens, PictureSize, StampedLens
from seadet_ros.errors import InputError
from seadet_ros.ros.messages.common import Fields, Message, finite, header, origin_of

_FISHEYES = ("equidistant", "fisheye")


def read_lens(info: Message) -> list[StampedLens]:
    """K describes the raw picture and P the rectified one. Either stands in for the other."""
    k, p = finite(info.k, "the camera matrix"), finite(info.p, "the projection matrix")
    raw, rectified = _lens(info, *k[[0, 4, 2, 5]]), _lens(info, *p[[0, 5, 2, 6]])
    distortion = tuple(finite(info.d, "the lens distortion").tolist())
    if not raw.focal_px[0]:
        return [StampedLens(*origin_of(info), rectified)]
    rectified = rectified if rectified.focal_px[0] else raw
    if info.distortion_model in _FISHEYES and len(distortion) >= 4 and not any(distortion[4:]):
        raw = replace(raw, distortion=distortion[:4], is_fisheye=True)
    elif any(distortion):
        if info.distortion_model in _FISHEYES or len(distortion) not in (4, 5, 8, 12, 14):
            raise InputError(
                f"the lens model '{info.distortion_model:.30}' is not known with "
                f"{len(distortion)} coefficients"
            )
        raw = replace(raw, distortion=distortion)
    return [StampedLens(*origin_of(info), raw, None if rectified == raw else rectified)]


def _lens(info: Message, fx: float, fy: float, cx: float, cy: float) -> Lens:
    """The matrices are those of the whole sensor. The picture is a region of it, binned."""
    region, across, down = info.roi, max(info.binning_x, 1), max(info.binning_y, 1)
    width, height = (region.width or info.width) // across, (region.height or info.height) // down
    # Some drivers give an uncalibrated camera the identity matrix.
    focal_px = (fx / across, fy / down) if min(fx, fy) > 1 else (0.0, 0.0)
    centre_px = ((cx - region.x_offset) / across, (cy - region.y_offset) / down)
    return Lens(width, height, focal_px, centre_px)


def write_lens(stamped: StampedLens) -> list[Fields]:
    lens = stamped.lens
    return [
        {
            "header": header(stamped.stamp_ns, stamped.frame_id),
            "width": lens.width,
            "height": lens.height,
            "distortion_model": "equidistant" if lens.is_fisheye else "plumb_bob",
            "d": np.array(lens.distortion or (0.0,) * 5),
            "k": lens.matrix.ravel(),
            "r": np.eye(3).ravel(),
            "p": np.c_[lens.matrix, np.zeros(3)].ravel(),
        }
    ]


def read_size(info: Message) -> list[PictureSize]:
    if not (info.width and info.height):
        raise InputError("a picture has no width or no height")
    return [PictureSize(*origin_of(info), info.width, info.height)]


def write_size(size: PictureSize) -> list[Fields]:
    return [{"header": header(*size[:2]), "width": size.width, "height": size.height}]
