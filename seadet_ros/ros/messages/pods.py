"""The pod's joint states, and its commands in each convention."""

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.pod.conventions import DriverCommand, Joints
from seadet_ros.pod.model import PodCommand
from seadet_ros.pod.zoom import Zoom
from seadet_ros.ros.messages.common import Fields, Message, finite, header, stamp_of, time_fields
from seadet_ros.ros.messages.tracks import track_frame, track_in


def read_joints(state: Message) -> list[Joints]:
    return [Joints(stamp_of(state), dict(zip(state.name, state.position, strict=False)))]


def write_joints(joints: Joints, frame: str = "") -> list[Fields]:
    names = list(joints.positions_rad)
    return [{"header": header(joints.stamp_ns, frame), "name": names, "position": _angles(joints)}]


def write_command(command: PodCommand | DriverCommand) -> list[Fields]:
    return write_joints(command.joints, track_frame(command.track_id))


def write_with_speed(command: DriverCommand) -> list[Fields]:
    return [write_command(command)[0] | {"velocity": np.full(2, command.speed_rps)}]


def write_array(command: DriverCommand) -> list[Fields]:
    return [{"data": _angles(command.joints)}]


def write_trajectory(command: DriverCommand) -> list[Fields]:
    """A stamp of zero means now. With its own stamp, a late one would be refused as already over."""
    soon = time_fields(round(command.period_s * SECOND_NS))
    point = {"positions": _angles(command.joints), "time_from_start": soon}
    return [{"joint_names": list(command.joints.positions_rad), "points": [point]}]


def write_zoom(command: PodCommand) -> list[Fields]:
    return [{"data": command.zoom}]


def read_zoom(factor: Message) -> list[Zoom]:
    return [Zoom(float(finite(factor.data, "the zoom")))]


def read_aim(state: Message) -> list[PodCommand]:
    """Its zoom is on another topic."""
    return [PodCommand(read_joints(state)[0], np.nan, track_in(state.header.frame_id))]


def _angles(joints: Joints) -> np.ndarray:
    return np.array(list(joints.positions_rad.values()))
