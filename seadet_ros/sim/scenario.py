"""What a simulated trial holds. Bearings and courses are clockwise from true north."""

import re
from dataclasses import dataclass
from math import isnan, log10, nan

from seadet_ros.errors import InputError
from seadet_ros.recordings.documents import read_yaml
from seadet_ros.resources import shipped_or_path
from seadet_ros.settings.declaring import Settings, grouped, setting

_DEGREES, _METRES = (-360, 360), (-100_000, 100_000)
_BUOY_DB = 6.0
"""The echo of a target of the default size, at the default range."""


@dataclass(frozen=True)
class Place(Settings):
    east_m: float = setting(0.0, "The distance east of own ship's starting point.", "m", _METRES)
    north_m: float = setting(0.0, "The distance north of own ship's starting point.", "m", _METRES)


@dataclass(frozen=True)
class Turn(Settings):
    at_s: float = setting(0.0, "The time at which the turn begins.", "s", (0, 86_400))
    by_deg: float = setting(
        90.0, "The change of course, positive to starboard.", "deg", (-720, 720)
    )


@dataclass(frozen=True)
class Route(Settings):
    speed_kn: float = setting(0.0, "The speed over the ground.", "kn", (0, 60))
    course_deg: float = setting(0.0, "The course over the ground at the start.", "deg", _DEGREES)
    turn_deg_per_s: float = setting(3.0, "The rate of turn.", "deg/s", (0.1, 90))
    waypoints: tuple[Place, ...] = setting(
        (), "The vessel steers for each waypoint in turn, and then holds its course."
    )
    turns: tuple[Turn, ...] = setting(
        (), "Timed changes of course, for a vessel that has no waypoints."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.waypoints and self.turns:
            raise InputError("give waypoints or turns, not both")


@dataclass(frozen=True)
class Boat(Route):
    speed_kn: float = setting(5.0, "The speed over the ground.", "kn", (0, 60))
    roll_deg: float = setting(
        5.0, "The largest roll angle. Pitch and yaw swing by less.", "deg", (0, 30)
    )
    attitude_noise_deg: float = setting(
        0.2, "The RMS error of the reported roll, pitch and yaw. It varies slowly.", "deg", (0, 5)
    )
    position_noise_m: float = setting(
        1.0,
        "The RMS error of the reported position along each axis. It varies slowly.",
        "m",
        (0, 100),
    )
    rate_noise_deg_per_s: float = setting(
        0.1, "The standard deviation of the noise in each reported turn rate.", "deg/s", (0, 10)
    )
    latitude_deg: float = setting(44.5, "The latitude at the start.", "deg", (-89, 89))
    longitude_deg: float = setting(-63.4, "The longitude at the start.", "deg", (-180, 180))


@dataclass(frozen=True)
class Radar(Settings):
    kind: str = setting(
        "iq",
        "A coherent radar with a stepping beam (iq), or a scanning radar at 24 rpm (scan).",
        choices=("iq", "scan"),
    )
    levels: int = setting(
        16,
        "The number of levels in a scanning radar's video. 0 gives linear amplitude.",
        choices=(0, 16),
    )
    bearing_deg: float = setting(
        0.0,
        "The bearing of the middle of the sector that a coherent radar searches.",
        "deg",
        _DEGREES,
    )
    beams: int = setting(
        1,
        "How many bearings a coherent radar steps through, one beamwidth apart. With 1, it stares.",
        "",
        (1, 360),
    )
    beam_deg: float = setting(5.0, "The horizontal beamwidth.", "deg", (0.1, 30))
    dwell_s: float = setting(
        1.1, "The time that a coherent radar stays on each bearing.", "s", (0.1, 60)
    )
    bearing_noise_deg: float = setting(
        1.0, "The standard deviation of the bearing error.", "deg", (0, 10)
    )
    first_range_m: float = setting(150.0, "The range of the first cell.", "m", (1, 50_000))
    cell_m: float = setting(15.0, "The spacing of the range cells.", "m", (1, 300))
    cells: int = setting(64, "The number of range cells.", "", (1, 2048))
    noise_range_m: float = setting(
        8000.0,
        "The range at which sea clutter is as weak as the receiver's noise.",
        "m",
        (100, 1e6),
    )


@dataclass(frozen=True)
class Pod(Settings):
    width_px: int = setting(1920, "The image width.", "px", (64, 4096))
    height_px: int = setting(1080, "The image height.", "px", (64, 4096))
    frames_per_s: int = setting(
        10,
        "The frame rate. 0 means that there is no camera.",
        "Hz",
        choices=(0, 1, 2, 4, 5, 10, 20),
    )
    widest_deg: float = setting(60.0, "The horizontal field of view at zoom 1.", "deg", (1, 120))
    narrowest_deg: float = setting(
        2.0, "The horizontal field of view at full zoom.", "deg", (0.1, 120)
    )
    slew_deg_per_s: float = setting(
        60.0, "The fastest rate at which each joint can turn.", "deg/s", (1, 1000)
    )
    lag_s: float = setting(0.15, "The delay between a command and the pod's response.", "s", (0, 2))
    boresight_deg: float = setting(
        0.5, "The size of a boresight error in a random direction.", "deg", (0, 10)
    )
    boresight_pan_deg: float = setting(
        0.0, "An additional boresight error, to the left.", "deg", (-10, 10)
    )
    boresight_tilt_deg: float = setting(
        0.0, "An additional boresight error, downwards.", "deg", (-10, 10)
    )
    camera_delay_s: float = setting(
        0.0, "The delay between an image's exposure and its timestamp.", "s", (0, 1)
    )
    step_deg: float = setting(
        0.0,
        "Commands are rounded to a multiple of this angle. 0 turns rounding off.",
        "deg",
        (0, 10),
    )
    joints_per_s: int = setting(
        20, "How often the pod publishes its joint states.", "Hz", choices=(1, 2, 4, 5, 10, 20)
    )


@dataclass(frozen=True)
class FixedCamera(Settings):
    name: str = setting("bow", "The camera's name. Its topics are under cameras/NAME.")
    bearing_deg: float = setting(
        0.0, "The direction in which it looks, clockwise from the bow.", "deg", _DEGREES
    )
    field_deg: float = setting(70.0, "The horizontal field of view.", "deg", (1, 120))
    width_px: int = setting(1280, "The image width.", "px", (64, 4096))
    height_px: int = setting(720, "The image height.", "px", (64, 4096))
    frames_per_s: int = setting(5, "The frame rate.", "Hz", choices=(1, 2, 4, 5, 10, 20))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"[A-Za-z]\w*", self.name, re.ASCII):
            raise InputError(
                f"a camera's name must be a letter and then letters, digits or _, not '{self.name:.30}'"
            )

    @property
    def frame_id(self) -> str:
        return f"cameras/{self.name}"


@dataclass(frozen=True)
class Target(Route):
    name: str = setting("target", "The target's name in the trial's summary.")
    kind: str = setting(
        "buoy", "The class of object that the camera sees.", choices=("buoy", "vessel", "floater")
    )
    size_m: float = setting(
        1.5, "The target's height or length, whichever is greater.", "m", (0.1, 400)
    )
    range_m: float = setting(500.0, "The range from own ship at the start.", "m", (1, 50_000))
    bearing_deg: float = setting(0.0, "The bearing from own ship at the start.", "deg", _DEGREES)
    echo_db: float = setting(
        nan,
        "The strength of its echo above the sea clutter, at its starting range. By default it is "
        "computed from size and range.",
        "dB",
    )
    mmsi: int = setting(
        0,
        "The MMSI under which it transmits AIS. 0 means that it has no AIS.",
        "",
        (0, 999_999_999),
    )
    ais_until_s: float = setting(
        86_400.0, "The time at which its AIS stops transmitting.", "s", (0, 86_400)
    )

    def __post_init__(self) -> None:
        """An echo grows with the target's area, and the patch of sea in the beam with range."""
        super().__post_init__()
        if isnan(self.echo_db):
            ratio = (self.size_m / Target.size_m) ** 2 / (self.range_m / Target.range_m)
            object.__setattr__(self, "echo_db", min(_BUOY_DB + 10 * log10(ratio), 80))
        if not -60 <= self.echo_db <= 80:
            raise InputError(f"echo_db must be from -60 to 80, not {self.echo_db:g}")


@dataclass(frozen=True)
class Shore(Settings):
    """A coast, an island or a quay. Two make a channel."""

    outline_m: tuple[float, ...] = setting(
        (),
        "The corners of the outline, each as east and north of own ship's starting point, in metres.",
    )
    echo_db: float = setting(
        25.0, "The strength of the near edge's echo above the sea clutter.", "dB", (0, 60)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (
            len(grouped(self.outline_m, 2, "outline_m")) < 3
            or max(map(abs, self.outline_m)) > _METRES[1]
        ):
            raise InputError("outline_m needs three corners or more, within 100 km")


@dataclass(frozen=True)
class Rain(Place):
    radius_m: float = setting(400.0, "The radius of the shower.", "m", (10, 20_000))
    echo_db: float = setting(
        12.0, "The strength of the echo at its centre, above the sea clutter.", "dB", (0, 60)
    )
    speed_kn: float = setting(15.0, "The speed at which the shower drifts.", "kn", (0, 60))
    course_deg: float = setting(90.0, "The direction in which the shower drifts.", "deg", _DEGREES)


@dataclass(frozen=True)
class Scenario(Settings):
    duration_s: float = setting(30.0, "How long the trial runs.", "s", (0.1, 86_400))
    sea_state: float = setting(
        3.0, "The sea state, from 0 (calm) to 6 (rough, with many sea spikes).", "", (0, 6)
    )
    visibility_m: float = setting(15_000.0, "The visibility through the haze.", "m", (50, 100_000))
    glitter: float = setting(
        0.3, "The amount of sun glitter on the water, from 0 (none) to 1 (strong).", "", (0, 1)
    )
    boat: Boat = setting(Boat(), "Own ship.")
    radar: Radar = setting(
        Radar(), "The radar. A coherent radar's beam is stabilised, and follows a fixed schedule."
    )
    pod: Pod = setting(Pod(), "The camera and its mount.")
    cameras: tuple[FixedCamera, ...] = setting(
        (), "Further cameras, fixed to the boat beside the pod."
    )
    targets: tuple[Target, ...] = setting((), "The vessels, buoys and floaters.")
    land: tuple[Shore, ...] = setting(
        (), "Coasts, islands and quays. Only a scanning radar sees them."
    )
    rain: tuple[Rain, ...] = setting((), "Rain showers. Only a scanning radar sees them.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len({target.name for target in self.targets}) < len(self.targets):
            raise InputError("each target needs a name of its own")


def load_scenario(name: str, duration_s: float = 0) -> Scenario:
    """A built-in name or a YAML file. A duration other than 0 replaces its own."""
    path = shipped_or_path(name, "config/scenarios", ".yaml", "scenario")
    values = read_yaml(path) | ({"duration_s": duration_s} if duration_s else {})
    try:
        return Scenario.from_mapping(values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
