"""Estimates the offsets between the radar and the pod from the plots and boxes in a bag.

The radar's bearings are coarse, but its ranges are precise, so they fix a mark's position as the
boat passes it. The camera's boresight errors are measured against that position, and its delay from
how those errors change during a slew.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation, Slerp

from seadet_ros.errors import InputError
from seadet_ros.evaluation.survey import Survey
from seadet_ros.navigation.transforms import wrap
from seadet_ros.pod.model import askew
from seadet_ros.tracking.bearings import angles

_MOST_MARKS, _LEAST_BOXES = 12, 30
_ATTITUDE_RAD, _ATTITUDE_S = np.radians(0.25), 2.0
"""The standard deviation of the attitude's error, and its correlation time."""
_BOX_RAD = np.radians(0.02)
_TIMING_S = 0.008
"""The timing error of a pose that is interpolated between two joint states."""
_PRIORS = np.array([np.radians(5), np.radians(5), 0.5, np.radians(5), 2.5, 2.5])
"""The prior standard deviations of the first six unknowns.

They are the camera's pan and tilt errors, its delay, the radar's bearing error, and the drift of
own ship's position in x and y over the run. Drift would otherwise be mistaken for a bearing error.
"""
_MARKS_AT = len(_PRIORS)
_DELAYS_S = np.arange(-0.3, 0.61, 0.01)
_STILL_MPS, _MOVING_MPS = 0.01, 10.0
_LIMITS = {"deg": 1.0, "s": 0.05}
"""By unit, the largest standard deviation at which an estimate is offered."""


class Estimate(NamedTuple):
    value: float
    error: float
    """One standard deviation."""


def fit_alignment(survey: Survey, slew_deg_per_s: float) -> dict[str, Estimate]:
    """The estimates, by parameter name. Without camera boxes, AIS can still give the radar's error."""
    by_ais = Estimate(*np.degrees(survey.offset_by_ais_rad))
    too_few_boxes = len(survey.cameras) < 2 or len(survey.boxes) < _LEAST_BOXES
    if too_few_boxes and np.isfinite(by_ais.error):
        return {"radar_offset_deg": by_ais}
    marks = sorted((np.array(rows) for t, rows in survey.plots.items() if t.id), key=len)[::-1]
    if not marks:
        raise InputError("radar establishes no track in this bag")
    if too_few_boxes:
        raise InputError(
            "too few boxes with camera_info and a pose: the pod must look at a mark, or radar see AIS vessels"
        )
    values, covariance = _OffsetFit(survey, marks[:_MOST_MARKS]).solve()
    errors = np.sqrt(np.diag(covariance))
    errors[2] = np.hypot(errors[2], _TIMING_S)
    pan, tilt, delay_s, bearing = np.c_[values, errors][:4]
    in_units = np.degrees(pan), np.degrees(tilt), delay_s, np.degrees(bearing)
    names = ("boresight_pan_deg", "boresight_tilt_deg", "camera_delay_s", "radar_offset_deg")
    found = {name: Estimate(*row) for name, row in zip(names, in_units, strict=True)}
    found["radar_offset_deg"] = min(found["radar_offset_deg"], by_ais, key=lambda each: each.error)
    commands, joints = np.array(survey.commands), np.array(survey.joints)
    return found | {"lag_s": _fit_lag(commands, joints, np.radians(slew_deg_per_s))}


def as_parameters(estimates: dict[str, Estimate]) -> str:
    """A parameter file. Uncertain estimates are commented out, so that it is safe to paste."""
    lines = ["cueing:", "  ros__parameters:"]
    for name, (value, error) in estimates.items():
        if error < _LIMITS[name.rpartition("_")[2]]:
            lines.append(f"    {name}: {value:.3f}  # +/- {error:.3f}")
        else:
            lines.append(f"    # {name} does not show in this bag")
    return "\n".join(lines)


class _OffsetFit:
    """Least squares over the four offsets and the drift, then each mark's place and velocity."""

    def __init__(self, survey: Survey, marks: list[np.ndarray]) -> None:
        times_s, poses, levels_m = zip(*survey.cameras, strict=True)
        self._times_s, self._marks = np.array(times_s), marks
        self._turn = Slerp(times_s, Rotation.from_matrix([pose.rotation for pose in poses]))
        self._camera_positions = np.array([pose.position for pose in poses])
        self._camera_positions[:, 2] -= levels_m
        self._boxes = np.array(survey.boxes)
        self._middles_s = np.array([mark[:, 0].mean() for mark in marks])
        self._speeds_mps = np.full(len(marks), _MOVING_MPS)

    def solve(self) -> tuple[np.ndarray, np.ndarray]:
        places = [
            np.r_[np.mean(m[:, 1:3] + m[:, 3:4] * np.c_[np.cos(m[:, 4]), np.sin(m[:, 4])], 0), 0, 0]
            for m in self._marks
        ]
        values, covariance = self._fit(np.r_[np.zeros(_MARKS_AT), np.ravel(places)], [])
        # A mark that radar cannot tell from a moored one is taken to be moored.
        for index in range(len(self._marks)):
            at = slice(_MARKS_AT + 4 * index + 2, _MARKS_AT + 4 * index + 4)
            if values[at] @ np.linalg.solve(covariance[at, at] + 0.05 * np.eye(2), values[at]) < 14:
                self._speeds_mps[index] = _STILL_MPS
        values, _ = self._fit(values, [])
        values[:3] = self._first_guess(values)
        values, _ = self._fit(values, self._pair(values, np.radians(2.5)))
        values[2] = min(_DELAYS_S, key=lambda delay_s: self._misfit(values, delay_s))
        for gate_deg in (1.5, 1.0):
            values, covariance = self._fit(values, self._pair(values, np.radians(gate_deg)))
        # The fit trusts the boxes at the ends of a slew most, where the pose is least well interpolated.
        near_s = values[2] + np.arange(-0.04, 0.04, 0.002)
        values[2] = min(near_s, key=lambda delay_s: self._misfit(values, delay_s))
        return values, covariance

    def _drift_m(self, values: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        return np.outer(
            np.interp(times_s, self._times_s[[0, -1]], (-0.5, 0.5)), values[4:_MARKS_AT]
        )

    def _angle_errors(self, values: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """(marks, boxes, 2): azimuth and elevation, from where each mark should be to each box."""
        times_s = (boxes[:, 0] - values[2]).clip(*self._times_s[[0, -1]])
        turn = self._turn(times_s) * Rotation.from_matrix(askew(*values[:2]).rotation)
        middles, feet = (angles(turn.apply(boxes[:, at : at + 3].copy())) for at in (1, 4))
        cameras = np.stack(
            [np.interp(times_s, self._times_s, axis) for axis in self._camera_positions.T], 1
        )
        cameras[:, :2] += self._drift_m(values, times_s)
        marks = values[_MARKS_AT:].reshape(-1, 1, 4)
        places = marks[..., :2] + marks[..., 2:] * (times_s - self._middles_s[:, None])[..., None]
        expected = angles(np.dstack([places, np.zeros(places.shape[:2])]) - cameras)
        return wrap(np.c_[middles[:, 0], feet[:, 1]] - expected)

    def _first_guess(self, values: np.ndarray) -> np.ndarray:
        """The offsets at which most boxes cluster, at the delay that gives the tightest cluster."""
        edges, best = np.radians(np.arange(-10, 10.1, 0.5)), (0.0, np.zeros(3))
        for delay_s in sorted(_DELAYS_S[::3], key=abs):
            angle_errors = self._angle_errors(
                np.r_[0, 0, delay_s, values[3:]], self._boxes
            ).reshape(-1, 2)
            counts = np.histogram2d(angle_errors[:, 0], angle_errors[:, 1], edges)[0]
            counts = counts[1:] + counts[:-1]
            counts = counts[:, 1:] + counts[:, :-1]
            if counts.max() > 1.02 * best[0]:
                across, up = np.unravel_index(counts.argmax(), counts.shape)
                best = counts.max(), np.array([-edges[across + 1], edges[up + 1], delay_s])
        return best[1]

    def _misfit(self, values: np.ndarray, delay_s: float) -> float:
        """The cost of a delay. Each box goes to its nearest mark, since that depends on the delay."""
        angle_errors = self._angle_errors(np.r_[values[:2], delay_s, values[3:]], self._boxes)
        return (np.linalg.norm(angle_errors, axis=2).min(axis=0).clip(max=np.radians(2)) ** 2).sum()

    def _pair(self, values: np.ndarray, gate_rad: float) -> list[tuple[int, np.ndarray]]:
        """Each mark's boxes, in order of time: in each frame the nearest, if it is near.

        A last column says how far the camera turns within the error of its timing.
        """
        angle_errors = self._angle_errors(values, self._boxes)
        delayed = values.copy()
        delayed[2] += 0.02
        later = self._angle_errors(delayed, self._boxes)
        blurs_rad = np.linalg.norm(later - angle_errors, axis=2)[0] / 0.02 * _TIMING_S
        distances, pairs = np.linalg.norm(angle_errors, axis=2), []
        gates_rad, boxes = gate_rad + 4 * blurs_rad, np.c_[self._boxes, blurs_rad]
        for index, own in enumerate(distances):
            near = np.flatnonzero((own < gates_rad) & (distances.argmin(axis=0) == index))
            near = near[np.lexsort((own[near], self._boxes[near, 0]))]
            near = near[np.unique(self._boxes[near, 0], return_index=True)[1]]
            if len(near) > 1:
                pairs.append((index, boxes[near]))
        if sum(len(own) for _, own in pairs) < _LEAST_BOXES:
            raise InputError("the camera's boxes do not lie in the direction of any radar track")
        return pairs

    def _residuals(self, values: np.ndarray, pairs: list[tuple[int, np.ndarray]]) -> np.ndarray:
        marks = values[_MARKS_AT:].reshape(-1, 4)
        parts = [values[:_MARKS_AT] / _PRIORS, (marks[:, 2:] / self._speeds_mps[:, None]).ravel()]
        for mark, plots, middle_s in zip(marks, self._marks, self._middles_s, strict=True):
            radars = plots[:, 1:3] + self._drift_m(values, plots[:, 0])
            x, y = (mark[:2] + mark[2:] * (plots[:, :1] - middle_s) - radars).T
            parts.append((plots[:, 3] - np.hypot(x, y)) / plots[:, 5])
            parts.append(wrap(plots[:, 4] + values[3] - np.arctan2(y, x)) / plots[:, 6])
        for index, boxes in pairs:
            # The attitude's error wanders slowly, so only what is new in each error is independent.
            angle_errors = self._angle_errors(values, boxes)[index]
            kept = np.exp(-np.diff(boxes[:, :1], axis=0, prepend=-np.inf) / _ATTITUDE_S)
            kept[np.maximum(boxes[:, 8], np.roll(boxes[:, 8], 1)) > _ATTITUDE_RAD / 2] = 0
            noise = _ATTITUDE_RAD**2 * (1 - kept**2) + _BOX_RAD**2
            noise += (boxes[:, 7:8] / 10) ** 2 + boxes[:, 8:] ** 2
            parts.append(
                ((angle_errors - kept * np.roll(angle_errors, 1, axis=0)) / np.sqrt(noise)).ravel()
            )
        return np.concatenate(parts)

    def _fit(
        self, start: np.ndarray, pairs: list[tuple[int, np.ndarray]]
    ) -> tuple[np.ndarray, np.ndarray]:
        fit = least_squares(
            self._residuals,
            start,
            args=(pairs,),
            x_scale="jac",
            loss="huber",
            f_scale=2,
            max_nfev=30,
        )
        return fit.x, np.linalg.inv(fit.jac.T @ fit.jac + 1e-12 * np.eye(len(start)))


def _fit_lag(commands: np.ndarray, joints: np.ndarray, rate_rps: float) -> Estimate:
    """The delay at which the commands best match the joint states."""
    if len(commands) < 20 or len(joints) < 20:
        return Estimate(np.nan, np.inf)
    lags_s = np.arange(0, 2, 0.002)
    joints = joints[(joints[:, 0] > commands[0, 0] + 2) & (joints[:, 0] < commands[-1, 0])]
    joints = joints[:: len(joints) // 2000 + 1]
    told = [
        np.interp(joints[:, :1] - lags_s, *_joint_trajectory(commands[:, 0], axis, rate_rps))
        for axis in commands.T[1:]
    ]
    misfit = np.minimum(np.abs(wrap(told - joints.T[1:, :, None])), np.radians(1)) ** 2
    if not (misfit := np.nansum(misfit, axis=(0, 1))).any():
        return Estimate(np.nan, np.inf)
    # Joint states a second apart are taken as independent.
    likely = lags_s[misfit <= misfit.min() * (1 + 1 / max(np.ptp(joints[:, 0]), 1))]
    return Estimate(lags_s[misfit.argmin()], np.ptp(likely) / 2 + 0.002)


def _joint_trajectory(times_s: np.ndarray, goals: np.ndarray, rate_rps: float) -> np.ndarray:
    """(2, knots): the times and angles of a joint that sets off at full speed on each command."""
    knots = [(times_s[0], goals[0])]
    for now_s, next_s, goal in zip(times_s, times_s[1:], goals, strict=False):
        start, reach = knots[-1][1], rate_rps * (next_s - now_s)
        move = np.clip(goal - start, -reach, reach)
        knots += [(now_s, start), (now_s + abs(move) / rate_rps, start + move)]
    return np.transpose(knots)
