"""Rigid transforms, and their history, for live nodes and offline replay alike."""

from bisect import bisect, bisect_left
from dataclasses import dataclass, field
from functools import reduce
from operator import attrgetter, matmul
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.settings.declaring import Settings, setting

SECOND_NS = 1_000_000_000

Angle = TypeVar("Angle", float, np.ndarray)


@dataclass(frozen=True)
class FixedFrameSettings(Settings):
    fixed_frame: str = setting(
        "odom", "The earth-fixed TF frame in which tracks are given. Its z axis points up."
    )


def wrap(angle_rad: Angle) -> Angle:
    """The same direction, from -pi up to pi."""
    return (angle_rad + np.pi) % (2 * np.pi) - np.pi


def along_and_across(azimuth_rad: float) -> np.ndarray:
    """(2, 2): the level unit vectors towards that azimuth, and to the left of it."""
    cos, sin = np.cos(azimuth_rad), np.sin(azimuth_rad)
    return np.array([[cos, sin], [-sin, cos]])


def in_arc(angles_deg: np.ndarray, start_deg: float, end_deg: float) -> np.ndarray:
    """Whether each lies in the arc that runs upwards from start to end, through 360 if need be."""
    width_deg = 360 if end_deg - start_deg >= 360 else (end_deg - start_deg) % 360
    return (angles_deg - start_deg) % 360 < width_deg


def jumped_back(stamp_ns: int, latest_ns: int) -> bool:
    """Whether time itself went back, as when a bag loops, rather than one message coming late."""
    return stamp_ns < latest_ns - 2 * SECOND_NS


def _turned(vector_rad: np.ndarray) -> np.ndarray:
    """The rotation about a vector, by its length. OpenCV is many times as quick as SciPy for one."""
    return cv2.Rodrigues(vector_rad)[0]


def _turn_of(rotation: np.ndarray) -> np.ndarray:
    return cv2.Rodrigues(rotation)[0].ravel()


@dataclass(frozen=True)
class Pose:
    """Where a child frame is in its parent. It maps the child's points to the parent's."""

    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))

    @classmethod
    def from_euler(
        cls,
        position: tuple[float, float, float] | np.ndarray = (0, 0, 0),
        roll: float = 0,
        pitch: float = 0,
        yaw: float = 0,
    ) -> "Pose":
        about_x, about_y, about_z = map(_turned, np.diag([roll, pitch, yaw]).astype(float))
        return cls(np.array(position, float), about_z @ about_y @ about_x)

    @property
    def yaw_rad(self) -> float:
        return float(np.arctan2(self.rotation[1, 0], self.rotation[0, 0]))

    @property
    def turn_rad(self) -> np.ndarray:
        """Its rotation, as a vector along the axis."""
        return _turn_of(self.rotation)

    def carried(self, step_m: np.ndarray, turn_rad: np.ndarray) -> "Pose":
        """After a step and a turn, both in its own axes."""
        return self @ Pose(step_m, _turned(turn_rad))

    def facing(self, yaw_rad: float) -> "Pose":
        """With the same place, roll and pitch."""
        turn = _turned(np.array([0, 0, yaw_rad - self.yaw_rad]))
        return Pose(self.position, turn @ self.rotation)

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T + self.position

    def inverse(self) -> "Pose":
        return Pose(-self.position @ self.rotation, self.rotation.T)

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.apply(child.position), self.rotation @ child.rotation)

    def towards(self, other: "Pose", share: float) -> "Pose":
        """This share of the way to `other`, in a straight line and by the shortest turn."""
        rotation = self.rotation @ _turned(share * _turn_of(self.rotation.T @ other.rotation))
        return Pose(self.position + share * (other.position - self.position), rotation)


OPTICAL = Pose.from_euler(roll=-np.pi / 2, yaw=-np.pi / 2)
"""An optical frame (x right, y down, z ahead) in its body frame (x ahead, y left, z up)."""


def as_optical(camera: Pose) -> Pose:
    """A camera's frame in a level one, turned into its optical frame if it is a body frame.

    No camera on a boat looks at the sky overhead. So one whose z is up and y level has x ahead.
    """
    _, y_up, z_up = camera.rotation[2]
    return camera @ OPTICAL if z_up > 0.5 > abs(y_up) else camera


class Transform(NamedTuple):
    stamp_ns: int
    parent: str
    child: str
    pose: Pose
    static: bool = False


class MissingTransformError(InputError):
    """Two frames are not joined, or not at that time."""


class TransformBuffer:
    """A tree of frames with the last half minute of each moving link.

    The history empties when time jumps back. A link holds its end values for `hold_s`, since an
    image may well arrive a moment before the pose of the same time.
    """

    _KEEP_NS = 30 * SECOND_NS
    _MANY_FRAMES = 200

    def __init__(self, hold_s: float = 0.5) -> None:
        self._hold_ns = round(hold_s * SECOND_NS)
        self._links: dict[str, list[Transform]] = {}
        self._ancestries: dict[str, tuple[str, ...]] = {}
        """A cache, which is cleared when the tree changes its shape."""

    def add(self, transform: Transform) -> None:
        if transform.child not in self._links and not transform.static:
            self._forget_ended(transform.stamp_ns)
        history = self._links.setdefault(transform.child, [])
        if not history or history[-1].parent != transform.parent:
            self._ancestries.clear()
        if history and (
            transform.static
            or history[-1].static
            or history[-1].parent != transform.parent
            or jumped_back(transform.stamp_ns, history[-1].stamp_ns)
        ):
            history.clear()
        first = bisect_left(history, transform.stamp_ns, key=_stamp)
        history[first : bisect(history, transform.stamp_ns, first, key=_stamp)] = [transform]
        del history[: bisect_left(history, history[-1].stamp_ns - self._KEEP_NS, key=_stamp)]

    def _forget_ended(self, now_ns: int) -> None:
        """Drop frames that are no longer published. Some nodes give each object that they see its own
        frame."""
        if len(self._links) >= self._MANY_FRAMES:
            self._links = {
                child: history
                for child, history in self._links.items()
                if history[-1].static or abs(now_ns - history[-1].stamp_ns) < self._KEEP_NS
            }

    def span_ns(self, parent: str, child: str) -> tuple[int, int] | None:
        """The first and last times that every moving link between two frames covers."""
        between = set(self.ancestry(child)) ^ set(self.ancestry(parent))
        moving = [h for name in between if (h := self._links.get(name)) and not h[0].static]
        if not moving:
            return None
        return max(h[0].stamp_ns for h in moving), min(h[-1].stamp_ns for h in moving)

    @property
    def frames(self) -> set[str]:
        return {name for history in self._links.values() for name in history[0][1:3]}

    def latest(self, child: str) -> Transform | None:
        return history[-1] if (history := self._links.get(child)) else None

    def remove(self, child: str) -> None:
        self._links.pop(child, None)
        self._ancestries.clear()

    def root(self, frame: str) -> str:
        return self.ancestry(frame)[-1]

    def joined(self, parent: str, child: str) -> bool:
        return self.root(parent) == self.root(child)

    def pose(self, parent: str, child: str, stamp_ns: int, hold_ns: int = 0) -> Pose:
        """Where `child` was in `parent` at that time. Links may be given a longer hold."""
        hold_ns = max(hold_ns, self._hold_ns)
        up, down = self.ancestry(child), self.ancestry(parent)
        if up[-1] != down[-1]:
            raise MissingTransformError(f"no transform from {parent} to {child}")
        while up and down and up[-1] == down[-1]:
            up, down = up[:-1], down[:-1]
        pose = self._chain(up, stamp_ns, hold_ns)
        return self._chain(down, stamp_ns, hold_ns).inverse() @ pose if down else pose

    def ancestry(self, frame: str) -> tuple[str, ...]:
        """The frame, its parent, and so on to the root."""
        if known := self._ancestries.get(frame):
            return known
        line = [frame]
        while history := self._links.get(line[-1]):
            if history[0].parent in line:
                raise MissingTransformError(f"the transforms above {frame} form a loop")
            line.append(history[0].parent)
        if len(line) > 1:  # Frames that the tree lacks could be without number.
            self._ancestries[frame] = tuple(line)
        return tuple(line)

    def _chain(self, children: tuple[str, ...], stamp_ns: int, hold_ns: int) -> Pose:
        links = [self._link(self._links[child], stamp_ns, hold_ns) for child in reversed(children)]
        return reduce(matmul, links) if links else Pose()

    def _link(self, history: list[Transform], stamp_ns: int, hold_ns: int) -> Pose:
        index = bisect_left(history, stamp_ns, key=_stamp)
        before, after = history[max(index - 1, 0)], history[min(index, len(history) - 1)]
        gap_s = min(abs(stamp_ns - before.stamp_ns), abs(stamp_ns - after.stamp_ns)) / SECOND_NS
        if not after.static and gap_s * SECOND_NS > hold_ns * (1 if before is after else 2):
            raise MissingTransformError(
                f"the transform from {after.parent} to {after.child} is {gap_s:.1f} s out of date"
            )
        if before is after or after.stamp_ns == stamp_ns:
            return after.pose
        share = (stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
        return before.pose.towards(after.pose, share)


_stamp = attrgetter("stamp_ns")


@dataclass(frozen=True)
class Motion:
    """The boat's pose in the fixed frame, and its velocities in its own frame."""

    stamp_ns: int
    fixed_frame: str
    base_frame: str
    pose: Pose
    velocity_mps: np.ndarray
    turn_rate_rps: np.ndarray
    is_mended: bool = False
    """True if the published velocity was missing or in the wrong axes, and has been replaced."""
