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
    east_m: float = setting(0.0, "From where our boat starts.", "m", _METRES)
    north_m: float = setting(0.0, "From where our boat starts.", "m", _METRES)


@dataclass(frozen=True)
class Turn(Settings):
    at_s: float = setting(0.0, "When it begins.", "s", (0, 86_400))
    by_deg: float = setting(90.0, "Positive to starboard.", "deg", (-720, 720))


@dataclass(frozen=True)
class Route(Settings):
    speed_kn: float = setting(0.0, "Over the ground.", "kn", (0, 60))
    course_deg: float = setting(0.0, "Over the ground, at the start.", "deg", _DEGREES)
    turn_deg_per_s: float = setting(3.0, "Its rate of turn.", "deg/s", (0.1, 90))
    waypoints: tuple[Place, ...] = setting(
        (), "It steers for each in turn, and then holds its course."
    )
    turns: tuple[Turn, ...] = setting((), "Changes of course, for one with no waypoints.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.waypoints and self.turns:
            raise InputError("give waypoints or turns, not both")


@dataclass(frozen=True)
class Boat(Route):
    speed_kn: float = setting(5.0, "Over the ground.", "kn", (0, 60))
    roll_deg: float = setting(5.0, "The largest roll. Pitch and yaw are less.", "deg", (0, 30))
    attitude_noise_deg: float = setting(0.2, "A wandering error in each angle.", "deg", (0, 5))
    position_noise_m: float = setting(1.0, "A slowly wandering error.", "m", (0, 100))
    rate_noise_deg_per_s: float = setting(0.1, "Of each turn rate.", "deg/s", (0, 10))
    latitude_deg: float = setting(44.5, "At the start.", "deg", (-89, 89))
    longitude_deg: float = setting(-63.4, "At the start.", "deg", (-180, 180))


@dataclass(frozen=True)
class Radar(Settings):
    kind: str = setting(
        "iq", "Coherent and stepping, or scanning at 24 rpm.", choices=("iq", "scan")
    )
    levels: int = setting(
        16, "Of a scanning radar's video. 0 for linear amplitude.", choices=(0, 16)
    )
    bearing_deg: float = setting(0.0, "The middle of the sector.", "deg", _DEGREES)
    beams: int = setting(
        1, "Bearings stepped through, a beam's width apart. 1 stares.", "", (1, 360)
    )
    beam_deg: float = setting(5.0, "The beam's width.", "deg", (0.1, 30))
    dwell_s: float = setting(1.1, "The time on each bearing.", "s", (0.1, 60))
    bearing_noise_deg: float = setting(1.0, "The error of the reported bearing.", "deg", (0, 10))
    first_range_m: float = setting(150.0, "Of the first cell.", "m", (1, 50_000))
    cell_m: float = setting(15.0, "A cell's depth.", "m", (1, 300))
    cells: int = setting(64, "How many there are.", "", (1, 2048))
    noise_range_m: float = setting(
        8000.0, "Where the clutter has sunk to the receiver's noise.", "m", (100, 1e6)
    )


@dataclass(frozen=True)
class Pod(Settings):
    width_px: int = setting(1920, "Of the picture.", "px", (64, 4096))
    height_px: int = setting(1080, "Of the picture.", "px", (64, 4096))
    frames_per_s: int = setting(
        10, "The camera's rate. 0 for no camera.", "Hz", choices=(0, 1, 2, 4, 5, 10, 20)
    )
    widest_deg: float = setting(60.0, "The horizontal field of view at zoom 1.", "deg", (1, 120))
    narrowest_deg: float = setting(
        2.0, "The horizontal field of view at full zoom.", "deg", (0.1, 120)
    )
    slew_deg_per_s: float = setting(60.0, "The fastest turn of each joint.", "deg/s", (1, 1000))
    lag_s: float = setting(0.15, "From a command to the response.", "s", (0, 2))
    boresight_deg: float = setting(
        0.5, "How far the camera looks from where it says, in a random direction.", "deg", (0, 10)
    )
    boresight_pan_deg: float = setting(0.0, "A further error, to the left.", "deg", (-10, 10))
    boresight_tilt_deg: float = setting(0.0, "A further error, downwards.", "deg", (-10, 10))
    camera_delay_s: float = setting(0.0, "How late frames are stamped.", "s", (0, 1))
    step_deg: float = setting(0.0, "Commands are rounded to this, unless it is 0.", "deg", (0, 10))
    joints_per_s: int = setting(
        20, "How often it reports its pose.", "Hz", choices=(1, 2, 4, 5, 10, 20)
    )


@dataclass(frozen=True)
class FixedCamera(Settings):
    name: str = setting("bow", "Its topics lie under cameras/NAME.")
    bearing_deg: float = setting(0.0, "Where it looks, clockwise of the bow.", "deg", _DEGREES)
    field_deg: float = setting(70.0, "Its view across.", "deg", (1, 120))
    width_px: int = setting(1280, "Of the picture.", "px", (64, 4096))
    height_px: int = setting(720, "Of the picture.", "px", (64, 4096))
    frames_per_s: int = setting(5, "Its rate.", "Hz", choices=(1, 2, 4, 5, 10, 20))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"[A-Za-z]\w*", self.name, re.ASCII):
            raise InputError(
                f"a camera's name must do for a topic, which '{self.name:.30}' does not"
            )

    @property
    def frame_id(self) -> str:
        return f"cameras/{self.name}"


@dataclass(frozen=True)
class Target(Route):
    name: str = setting("target", "In the summary.")
    kind: str = setting("buoy", "What it looks like.", choices=("buoy", "vessel", "floater"))
    size_m: float = setting(1.5, "Its height or length, whichever is more.", "m", (0.1, 400))
    range_m: float = setting(500.0, "From the boat, at the start.", "m", (1, 50_000))
    bearing_deg: float = setting(0.0, "From the boat, at the start.", "deg", _DEGREES)
    echo_db: float = setting(
        nan,
        "Its echo over the sea at its first range. Unless given, it follows from size and range.",
        "dB",
    )
    mmsi: int = setting(
        0, "It reports by AIS under this number, unless that is 0.", "", (0, 999_999_999)
    )
    ais_until_s: float = setting(86_400.0, "Its AIS stops then.", "s", (0, 86_400))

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
        (), "East and north of each corner, from where our boat starts."
    )
    echo_db: float = setting(25.0, "Of its near edge, over the sea.", "dB", (0, 60))

    def __post_init__(self) -> None:
        super().__post_init__()
        if (
            len(grouped(self.outline_m, 2, "outline_m")) < 3
            or max(map(abs, self.outline_m)) > _METRES[1]
        ):
            raise InputError("outline_m needs three corners or more, within 100 km")


@dataclass(frozen=True)
class Rain(Place):
    radius_m: float = setting(400.0, "Of the shower.", "m", (10, 20_000))
    echo_db: float = setting(12.0, "Of its middle, over the sea.", "dB", (0, 60))
    speed_kn: float = setting(15.0, "Of its drift.", "kn", (0, 60))
    course_deg: float = setting(90.0, "Of its drift.", "deg", _DEGREES)


@dataclass(frozen=True)
class Scenario(Settings):
    duration_s: float = setting(30.0, "How long the trial runs.", "s", (0.1, 86_400))
    sea_state: float = setting(3.0, "From 0, calm, to 6, very spiky.", "", (0, 6))
    visibility_m: float = setting(15_000.0, "Through the haze.", "m", (50, 100_000))
    glitter: float = setting(0.3, "Of the sun on the water, from none to fierce.", "", (0, 1))
    boat: Boat = setting(Boat(), "Our own.")
    radar: Radar = setting(Radar(), "Its beam is stabilised, and follows a fixed schedule.")
    pod: Pod = setting(Pod(), "The camera and its mount.")
    cameras: tuple[FixedCamera, ...] = setting(
        (), "Further cameras, fixed to the boat beside the pod."
    )
    targets: tuple[Target, ...] = setting((), "What is out there.")
    land: tuple[Shore, ...] = setting((), "Only a scanning radar sees it.")
    rain: tuple[Rain, ...] = setting((), "Only a scanning radar sees it.")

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
