"""Between our pan and tilt, and a pod driver's."""

import json
from dataclasses import dataclass

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.findings import Finding
from seadet_ros.settings.declaring import Settings, setting


@dataclass(frozen=True)
class Joints:
    stamp_ns: int
    positions_rad: dict[str, float]


@dataclass(frozen=True)
class DriverCommand:
    """Pan and then tilt, as the driver counts them."""

    joints: Joints
    speed_rps: float
    period_s: float
    track_id: int


@dataclass(frozen=True)
class DriverSettings(Settings):
    pod_output: str = setting(
        "joint_state",
        "The message type of pod/command. joint_state_speed also sets the joint velocities to the "
        "slew rate.",
        choices=("joint_state", "joint_state_speed", "float_array", "trajectory"),
    )
    pan_joint: str = setting("pan", "The name of the pan joint, in commands and joint states.")
    tilt_joint: str = setting("tilt", "The name of the tilt joint, in commands and joint states.")
    pan_sign: int = setting(
        1, "Set -1 if the driver's pan is positive to the right.", choices=(1, -1)
    )
    tilt_sign: int = setting(1, "Set -1 if the driver's tilt is positive upwards.", choices=(1, -1))
    pan_offset_deg: float = setting(
        0.0,
        "The driver's pan angle when the camera looks along the x axis of pod_frame.",
        "deg",
        (-360, 360),
    )
    tilt_offset_deg: float = setting(
        0.0,
        "The driver's tilt angle when the camera looks along the x axis of pod_frame.",
        "deg",
        (-360, 360),
    )

    def to_driver(self, ours: Joints) -> Joints:
        theirs = np.array(list(ours.positions_rad.values())) * (self.pan_sign, self.tilt_sign)
        theirs += np.radians([self.pan_offset_deg, self.tilt_offset_deg])
        return Joints(ours.stamp_ns, dict(zip(ours.positions_rad, theirs.tolist(), strict=True)))

    def misnamed(self, names: list[str]) -> Finding:
        """For joint states that hold these joints, and not ours."""
        text = f"the joint states hold {', '.join(names):.80}, not {self.pan_joint} and {self.tilt_joint}"
        guesses = (
            f"{axis}_joint: {json.dumps(name)}"
            for axis, ours in (("pan", self.pan_joint), ("tilt", self.tilt_joint))
            for name in names
            if axis in name.lower() and ours not in names
        )
        return Finding("joints", text, setting="\n".join(guesses))

    def from_driver(self, theirs: Joints) -> np.ndarray:
        """Pan and tilt."""
        names = (self.pan_joint, self.tilt_joint)
        angles_rad = np.array([theirs.positions_rad.get(name, np.nan) for name in names])
        if not np.isfinite(angles_rad).all():
            raise InputError(f"the joint states hold no position for '{names[0]}' and '{names[1]}'")
        angles_rad -= np.radians([self.pan_offset_deg, self.tilt_offset_deg])
        return angles_rad * (self.pan_sign, self.tilt_sign)
