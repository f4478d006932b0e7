"""The boat's tree of frames: what TF publishes, and the links that it lacks."""

from seadet_ros.navigation.transforms import Pose, Transform, TransformBuffer

_WORLD_FRAMES = ("odom", "map", "world", "utm")


def starboard_down_frame(base: str) -> str:
    """As MAVROS names the boat's frame with y to starboard and z down."""
    return f"{base}_frd"


class BoatFrames:
    """A boat may have its own names for the two frames that matter, such as map and wamv/base_link.

    Ours are then hung under them, at the same place.
    """

    def __init__(self, fixed: str, base: str, mounts: list[Transform]) -> None:
        self._fixed, self._base = fixed, base
        self._mounted = {starboard_down_frame(base), *(link.child for link in mounts)}
        self.all = TransformBuffer()
        self.aliases: dict[str, str] = {}
        """The boat's name for each of ours that it lacks."""
        self.on_tf = False
        """Whether TF itself places the boat."""
        self._published = TransformBuffer()
        self._odometry_frame = ""
        for link in mounts:
            self.add(link)

    def add(self, link: Transform) -> None:
        before = self._published.latest(link.child)
        self._published.add(link)
        self.all.add(link)
        if before is None or before.parent != link.parent:
            self._find_aliases()

    def moves_boat(self, link: Transform) -> bool:
        """Whether it is the lowest moving link between the fixed frame and the boat."""
        if link.static or link.child not in (line := self.all.ancestry(self._base)):
            return False
        below = (self.all.latest(frame) for frame in line[: line.index(link.child)])
        return (
            all(each and each.static for each in below)
            and link.child not in (above := self.all.ancestry(self._fixed))
            and above[-1] == line[-1]
        )

    def is_aboard(self, frame: str) -> bool:
        line = set(self.all.ancestry(self._base)) - set(self.all.ancestry(self._fixed))
        return not line.isdisjoint(self.all.ancestry(frame))

    def stand_in(self, stamp_ns: int, world: str, frame: str, pose: Pose) -> Transform | None:
        """Take this pose of a frame on the boat, unless TF places the boat. Returns the link.

        A frame that TF does not tie to the boat is taken to be the base frame.
        """
        if self.on_tf:
            return None
        published, hull = self._published, self.aliases.get(self._base, self._base)
        if world != self._odometry_frame:
            self._odometry_frame = world
            self._find_aliases()
        if world != self._fixed and published.joined(self._fixed, world):
            pose = published.pose(self._fixed, world, stamp_ns) @ pose
        frame, root = frame if published.joined(hull, frame) else hull, published.root(hull)
        pose = pose @ published.pose(frame, root, stamp_ns)
        self.all.add(link := Transform(stamp_ns, self._fixed, root, pose))
        return link

    def _find_aliases(self) -> None:
        published, fixed, base = self._published, self._fixed, self._base
        for ours in self.aliases:
            if not published.latest(ours):
                self.all.remove(ours)
        self.aliases = {}
        frames = published.frames
        named = [each for each in frames if each.endswith(f"/{base}")]
        tied = {each for each in frames - self._mounted if published.joined(base, each)} - {base}
        if len(named) == 1 and not tied:
            self.aliases[base] = named[0]
        hull = self.aliases.get(base, base)
        self.on_tf = published.joined(fixed, hull)
        if not (self.on_tf or published.latest(fixed)):
            above = [f for f in published.ancestry(hull) if f.rpartition("/")[2] in _WORLD_FRAMES]
            self.on_tf, world = bool(above), above[0] if above else self._odometry_frame
            if world and not published.joined(fixed, world):
                self.aliases[fixed] = world
        for ours, theirs in self.aliases.items():
            self.all.add(Transform(0, theirs, ours, Pose(), static=True))
