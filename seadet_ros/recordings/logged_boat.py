"""Own ship's pose through a recording, from the fixes and headings of a log."""

from collections.abc import Iterator, Sequence

import numpy as np
import pymap3d

from seadet_ros.navigation.geodesy import Fix
from seadet_ros.navigation.transforms import SECOND_NS, Motion, Pose, Transform
from seadet_ros.nmea.sentences import ShipState
from seadet_ros.recordings.mounting import BASE_FRAME, FIXED_FRAME

_LONGEST_GAP_S, _HOLD_S = 30.0, 3.0
"""A series is interpolated across a gap this long, and otherwise held for this long."""
_SLOPE_S = 2.0
"""A rate of change is taken over this long before and after, since fixes are rounded to about 2 m."""
_STEERAGE_MPS = 0.5
"""At a lower speed, the course over the ground says nothing of the heading."""
_UNDER_WAY_SHARE = 0.1
"""The fixes of a boat at rest wander, so up to this share of them may seem to have steerage."""


class _Series:
    def __init__(self, times_s: Sequence[float] | np.ndarray, rows: np.ndarray) -> None:
        self._times_s, self._rows = np.asarray(times_s), rows

    def covers(self, time_s: float) -> bool:
        after = int(np.searchsorted(self._times_s, time_s))
        near = self._times_s[max(after - 1, 0) : after + 1]
        return abs(near - time_s).min() <= _HOLD_S or 0 < np.ptp(near) <= _LONGEST_GAP_S

    def at(self, time_s: float) -> np.ndarray:
        after = int(np.searchsorted(self._times_s, time_s))
        near = slice(max(after - 1, 0), after + 1)
        return np.array(
            [np.interp(time_s, self._times_s[near], each) for each in self._rows[near].T]
        )

    def plus(self, offset: float) -> "_Series":
        return _Series(self._times_s, self._rows + offset)

    def slope(self, time_s: float, over_s: float) -> np.ndarray:
        first_s, last_s = np.clip([time_s - over_s, time_s + over_s], *self._times_s[[0, -1]])
        return (self.at(last_s) - self.at(first_s)) / max(last_s - first_s, 1e-6)


class LoggedBoat:
    """With no fix it starts at the origin. `notes` say what stands in for what the log lacks.

    Times are seconds from `start_ns`. `needs_heading` is False if every reading has a true
    bearing or a location, and so is put in the same place whichever way the boat heads.
    """

    def __init__(
        self,
        entries: Sequence[tuple[float, ShipState]],
        start_ns: int,
        location_deg: tuple[float, float] | None,
        needs_heading: bool = True,
    ) -> None:
        self._start_ns, self._needs_heading = start_ns, needs_heading
        self.notes: list[str] = []
        fixes = {time_s: ship.location_deg for time_s, ship in entries if ship.location_deg}
        moving = {t: ship.velocity_mps for t, ship in entries if ship.velocity_mps is not None}
        self._origin_deg = next(iter(fixes.values()), location_deg)
        self._places = self._velocities = None
        times_s, velocities_mps = list(moving), np.array(list(moving.values()))
        if moving:
            self._velocities = _Series(times_s, velocities_mps)
        if fixes and self._origin_deg:
            latitudes, longitudes = np.transpose(list(fixes.values()))
            east, north, _ = pymap3d.geodetic2enu(latitudes, longitudes, 0, *self._origin_deg, 0)
            self._places = _Series(list(fixes), np.c_[east, north])
        elif moving:
            steps_m = np.diff(times_s, prepend=times_s[0])[:, None] * velocities_mps
            self._places = _Series(times_s, steps_m.cumsum(axis=0))
            self.notes.append("The log has no position, so the boat moves by its speed and course")
        self._yaws = _yaws([(t, ship.heading_deg) for t, ship in entries])
        self.knows_north = bool(entries) or not needs_heading
        if entries and needs_heading and not self._yaws:
            compass = _yaws([(t, ship.magnetic_deg) for t, ship in entries])
            self._do_without_true_heading(list(fixes or moving), compass)

    @property
    def has_motion(self) -> bool:
        return self._places is not None

    def _do_without_true_heading(self, times_s: list[float], compass: _Series | None) -> None:
        """Under way, the course tells where north is. At rest nothing does, so no fix is given."""
        velocities_mps = {time_s: self._velocity_mps(time_s) for time_s in times_s}
        courses = [
            (time_s, np.degrees(np.arctan2(*velocity_mps)))
            for time_s, velocity_mps in velocities_mps.items()
            if np.hypot(*velocity_mps) > _STEERAGE_MPS
        ]
        if len(courses) <= _UNDER_WAY_SHARE * len(times_s):
            self._yaws, self._origin_deg = compass, None
            north = "magnetic north" if compass else "the bow"
            self.knows_north = False
            outcome = f"bearings are from {north}, and there is no latitude"
        elif compass:
            turns_rad = [np.radians(90 - course) - compass.at(t)[0] for t, course in courses]
            turn_rad = np.angle(np.exp(1j * np.array(turns_rad)).sum())
            self._yaws = compass.plus(turn_rad)
            outcome = f"its compass is turned by {-np.degrees(turn_rad):+.1f}° to fit the course"
        else:
            self._yaws, outcome = _yaws(courses), "the boat is taken to head as it moves"
        self.notes.append(f"The log has no true heading, so {outcome}")

    def covers(self, stamp_ns: int) -> bool:
        """False where the log has fallen silent."""
        needed = (self._places, self._yaws if self._needs_heading else None)
        return all(each.covers((stamp_ns - self._start_ns) / SECOND_NS) for each in needed if each)

    def state(self, stamp_ns: int) -> ShipState:
        time_s, location_deg = (stamp_ns - self._start_ns) / SECOND_NS, None
        if self._origin_deg:
            location_deg = pymap3d.enu2geodetic(*self._place(time_s), *self._origin_deg, 0)[:2]
        yaw_rad = self._yaws.at(time_s)[0] if self._yaws else np.pi / 2
        return ShipState(90 - np.degrees(yaw_rad), location_deg, self._velocity_mps(time_s))

    def readings(self, stamp_ns: int) -> Iterator[Transform | Motion | Fix]:
        if self.covers(stamp_ns):
            time_s, ship = (stamp_ns - self._start_ns) / SECOND_NS, self.state(stamp_ns)
            pose = Pose.from_euler(
                self._place(time_s), yaw=np.radians(90 - (ship.heading_deg or 0))
            )
            velocity_mps = np.append(self._velocity_mps(time_s), 0) @ pose.rotation
            turn_rps = np.array(
                [0, 0, self._yaws.slope(time_s, _SLOPE_S / 2)[0] if self._yaws else 0]
            )
            yield Transform(stamp_ns, FIXED_FRAME, BASE_FRAME, pose)
            yield Motion(stamp_ns, FIXED_FRAME, BASE_FRAME, pose, velocity_mps, turn_rps)
            if ship.location_deg:
                yield Fix(stamp_ns, BASE_FRAME, *ship.location_deg)

    def _place(self, time_s: float) -> np.ndarray:
        return np.append(self._places.at(time_s), 0) if self._places else np.zeros(3)

    def _velocity_mps(self, time_s: float) -> np.ndarray:
        """The receiver's own comes from Doppler, and is far better than its fixes give."""
        if self._velocities and self._velocities.covers(time_s):
            return self._velocities.at(time_s)
        return self._places.slope(time_s, _SLOPE_S) if self._places else np.zeros(2)


def _yaws(headings: Sequence[tuple[float, float | None]]) -> _Series | None:
    if not (known := [(time_s, each) for time_s, each in headings if each is not None]):
        return None
    times_s, headings_deg = np.transpose(known)
    return _Series(_spread(times_s), np.unwrap(np.radians(90 - headings_deg))[:, None])


def _spread(times_s: np.ndarray) -> np.ndarray:
    """Headings have no time of their own, so those between two fixes are spaced evenly."""
    distinct_s, firsts = np.unique(times_s, return_index=True)
    steps_s = np.diff(distinct_s, append=distinct_s[-1] + 1)
    counts = np.diff(firsts, append=len(times_s))
    ranks = np.arange(len(times_s)) - firsts.repeat(counts)
    return times_s + ranks * (np.minimum(steps_s, _HOLD_S) / counts).repeat(counts)
