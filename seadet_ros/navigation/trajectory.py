"""Own ship's recent poses: between them, a little past the last, and the velocity that they show."""

from collections import deque

import numpy as np

from seadet_ros.navigation.transforms import (
    SECOND_NS,
    MissingTransformError,
    Motion,
    Pose,
    Transform,
    TransformBuffer,
    jumped_back,
)

RECKONED_NS = 5 * SECOND_NS // 2
"""The boat is dead-reckoned for this long after its last pose. A longer gap is a dropout."""
_ROLL_AHEAD_S = 0.5
"""Roll and pitch swing back within a second or two, so their rates are followed only so far."""
VELOCITY_OVER_NS, _LEAST_S = 4 * SECOND_NS, 0.9
_USELESS_MPS = 3.0
"""A velocity whose error is more than this, and a quarter of itself, is unknown."""
_SAMPLE_NS = SECOND_NS // 5
_JUMP_M, _SWERVE_MPS, _FASTEST_MPS = 5.0, 5.0, 40.0
"""A pose further from dead reckoning than a boat could swerve is a position jump, as after a GPS step."""


class Trajectory:
    """The stored poses have their jumps removed. Add `leapt_m` to get a position in the present fixed
    frame."""

    def __init__(self, parent: str, child: str) -> None:
        self._frames = parent, child
        self.leapt_m = np.zeros(3)
        self.clear()

    def clear(self) -> None:
        self._poses = TransformBuffer(hold_s=RECKONED_NS / SECOND_NS / 4)
        self.last: Transform | None = None
        self.interval_ns = 0
        self.samples: deque[tuple[int, Pose]] = deque()
        """A few each second, over the time that the velocity is taken over."""
        self.velocity_mps, self.error_mps = np.full(2, np.nan), 0.0
        self._moved_ns = 0

    def add(self, stamp_ns: int, pose: Pose) -> bool:
        """Returns whether it is a new sample."""
        if self.last and jumped_back(stamp_ns, self.last.stamp_ns):
            self.clear()
        last = self.last
        if last and stamp_ns > last.stamp_ns:
            self.interval_ns = stamp_ns - last.stamp_ns
            if self.interval_ns > RECKONED_NS:
                self.samples.clear()
            else:
                self._absorb_jump(stamp_ns, pose.position - self.leapt_m - last.pose.position)
        link = Transform(stamp_ns, *self._frames, Pose(pose.position - self.leapt_m, pose.rotation))
        self._poses.add(link)
        if last is None or stamp_ns >= last.stamp_ns:
            self.last = link
        if self.samples and stamp_ns - self.samples[-1][0] < _SAMPLE_NS:
            return False
        self._sample(stamp_ns, link.pose)
        return True

    def at(self, stamp_ns: int, ahead_s: float = 0.0, motion: Motion | None = None) -> Pose:
        """Past the last pose it goes on at odometry's velocities, or else as it has just moved."""
        parent, child = self._frames
        if (last := self.last) is None:
            raise MissingTransformError(f"no transform from {parent} to {child}")
        if stamp_ns - last.stamp_ns > RECKONED_NS:
            age_s = (stamp_ns - last.stamp_ns) / SECOND_NS
            raise MissingTransformError(
                f"the transform from {parent} to {child} is {age_s:.1f} s out of date"
            )
        seconds = (stamp_ns - last.stamp_ns) / SECOND_NS + ahead_s
        if seconds <= 0:
            return self._poses.pose(parent, child, stamp_ns + round(ahead_s * SECOND_NS))
        if not (motion and abs(motion.stamp_ns - last.stamp_ns) < SECOND_NS / 2):
            motion = self._recent_motion(last)
        if motion is None:
            return last.pose
        share = min(_ROLL_AHEAD_S / seconds, 1)
        return last.pose.carried(
            motion.velocity_mps * seconds, motion.turn_rate_rps * (share, share, 1) * seconds
        )

    def _recent_motion(self, last: Transform) -> Motion | None:
        first_ns = max(self.samples[0][0], last.stamp_ns - _SAMPLE_NS)
        if (seconds := (last.stamp_ns - first_ns) / SECOND_NS) < 0.02:
            return None
        back = last.pose.inverse() @ self._poses.pose(*self._frames, first_ns)
        known = np.isfinite(self.velocity_mps[0])
        velocity_mps = (
            np.append(self.velocity_mps, 0) @ last.pose.rotation if known else np.zeros(3)
        )
        return Motion(*last[:4], velocity_mps, -back.turn_rad / seconds)

    def _absorb_jump(self, stamp_ns: int, step_m: np.ndarray) -> None:
        """A position may be repeated until the next fix, so time counts from its last change."""
        if not step_m[:2].any():
            return
        seconds = min(stamp_ns - self._moved_ns, RECKONED_NS) / SECOND_NS
        self._moved_ns, speed_mps = stamp_ns, float(np.hypot(*self.velocity_mps))
        settled = stamp_ns - self.samples[0][0] > RECKONED_NS and np.isfinite(speed_mps)
        unexpected_m = step_m[:2] - (self.velocity_mps * seconds if settled else 0)
        swerve_mps = _SWERVE_MPS + 0.7 * speed_mps if settled else _FASTEST_MPS
        if np.hypot(*unexpected_m) > _JUMP_M + swerve_mps * seconds:
            self.leapt_m = self.leapt_m + np.append(unexpected_m, 0)

    def _sample(self, stamp_ns: int, pose: Pose) -> None:
        """Fit a line to the positions, which averages out the waves. The residuals give its error."""
        samples = self.samples
        samples.append((stamp_ns, pose))
        while len(samples) > 2 and stamp_ns - samples[1][0] >= VELOCITY_OVER_NS:
            samples.popleft()
        span_s, self.velocity_mps = (stamp_ns - samples[0][0]) / SECOND_NS, np.full(2, np.nan)
        if span_s < _LEAST_S:
            return
        times_s = np.array([(ns - stamp_ns) / SECOND_NS for ns, _ in samples])
        places_m = np.array([each.position for _, each in samples], float)[:, :2]
        times_s -= times_s.mean()
        places_m -= places_m.mean(axis=0)
        slope_mps = times_s @ places_m / (times_s @ times_s)
        scatter_m = np.linalg.norm(places_m - np.outer(times_s, slope_mps)) / np.sqrt(len(samples))
        # A fix's error lasts, so none averages out.
        self.error_mps = float(scatter_m / np.sqrt(times_s @ times_s / len(samples)))
        if self.error_mps < _USELESS_MPS + np.hypot(*slope_mps) / 4:
            self.velocity_mps = slope_mps
