"""AIS vessels as tracks, each associated with the radar's track of the same vessel.

A radar track's filter takes nothing from AIS, so it continues unchanged if the reports stop or are
wrong.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from seadet_ros.assignment import assign
from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import SECOND_NS, MissingTransformError, wrap
from seadet_ros.settings.declaring import Settings, setting
from seadet_ros.tracking import motion
from seadet_ros.tracking.encounters import clearance_m, closest_approach
from seadet_ros.tracking.matching import ECHO_M, UNSIZED_M, compare
from seadet_ros.tracking.measurements import Coverage
from seadet_ros.tracking.radar_offset import RadarOffset
from seadet_ros.tracking.sensors import exposures
from seadet_ros.tracking.tracker import Tracker
from seadet_ros.tracking.tracks import Track, TrackState, coarse_positions, set_modes
from seadet_ros.tracking.vessels import BEACONS, VIRTUAL_AID, Fleet, Position, Vessel, dead_reckon

_JOIN, _PART, _PARTING_S = 16.0, 30.0, 6
"""A vessel and a radar track are joined within the first squared Mahalanobis distance, in position and
velocity. They are separated after staying beyond the second for this many seconds."""
_PROVING_HITS = 4
"""A tentative track that matches an AIS vessel is established after this many plots."""
_VOTING_M, _NEAREST_VOTER_M = 30.0, 300.0
"""A vessel votes on the radar's offset if its position is this accurate, and it is at least this far away."""
_PLAIN_M, _PLAIN_SHARE = 5000.0, 0.8
"""Within this range, and this share of its range scale, radar should see any vessel in the open."""
_SHIP_M, _LOBES_M = 50.0, 1500.0
"""A vessel this long and this near is strong enough to show in the side lobes."""
_OWN_M, _OWN_MPS, _OWN_S = 20.0, 1.5, 20
"""A vessel that stays this close, while own ship makes this speed, for this many seconds, is own ship."""
_ESTIMATE_NS = 5 * SECOND_NS


@dataclass(frozen=True)
class TrafficSettings(Settings):
    own_mmsi: int = setting(
        0,
        "Own ship's MMSI, so that its AIS reports never become a track. It is also learnt from "
        "VDO sentences.",
        "",
        (0, 1e9),
    )
    nearest_ais_tracks: int = setting(
        100,
        "How many AIS vessels are published on tracks, chosen by how near they are or will pass. "
        "The rest are published on tracks/distant.",
        "",
        (1, 5000),
    )
    learn_radar_offset: bool = setting(
        True, "Estimate the radar's bearing offset from AIS vessels, and correct the plots by it."
    )


class Traffic:
    def __init__(self, settings: TrafficSettings, own_ship: OwnShip, tracker: Tracker) -> None:
        self._settings, self._own_ship, self._tracker = settings, own_ship, tracker
        self.fleet, self.offset = Fleet(settings.own_mmsi), RadarOffset()
        self.near: dict[Vessel, Track] = {}
        """The track of each listed vessel, from AIS alone."""
        self.on_radar: dict[Vessel, Track] = {}
        self.distant: list[Vessel] = []
        self._parting: Counter[Vessel] = Counter()
        self._alongside: Counter[Vessel] = Counter()
        self._updated_ns = self._estimated_ns = self._last_id = 0

    @property
    def tracks(self) -> list[Track]:
        """The tracks of the listed vessels that the radar is not tracking."""
        return [track for vessel, track in self.near.items() if vessel not in self.on_radar]

    def update(self, now_ns: int, selected: int) -> None:
        """This runs once a second, and also when the radar's tracks change, so that no vessel has two
        tracks."""
        is_due = abs(now_ns - self._updated_ns) >= SECOND_NS
        has_changed = self._tracker.last_id != self._last_id or not all(
            t.established for t in self.on_radar.values()
        )
        if not ((self.fleet.vessels or self.near) and (is_due or has_changed)):
            return
        self._updated_ns = now_ns if is_due else self._updated_ns
        for vessel, track in list(self.on_radar.items()):
            if not track.established or vessel.mmsi not in self.fleet.vessels:
                self._release(vessel, now_ns)
        try:
            boat = self._own_ship.boat(now_ns).position[:2]
        except MissingTransformError:
            self.near, self.distant = {}, []
        else:
            self._update_near(now_ns, boat, selected, is_due)
            self._join(now_ns, boat, is_due)
        self._assign_ids()
        self._last_id = self._tracker.last_id
        if abs(now_ns - self._estimated_ns) >= _ESTIMATE_NS and self._settings.learn_radar_offset:
            self.offset.estimate(min(abs(now_ns - self._estimated_ns) / SECOND_NS, 60))
            self._estimated_ns = now_ns

    def estimates(self, vessels: list[Vessel], now_ns: int) -> tuple[np.ndarray, np.ndarray]:
        """States (n, 4) and covariances in the fixed frame, by AIS alone."""
        earth, (antennas_deg, states, errors) = self._own_ship.earth, dead_reckon(vessels, now_ns)
        states = earth.in_frame(states.reshape(-1, 2)).reshape(-1, 4)
        states[:, :2] += earth.place_all(antennas_deg)
        return states, np.eye(4) * errors.repeat(2, axis=1)[:, None] ** 2

    def add_plots(self, stamp_ns: int, origin: np.ndarray, offsets: np.ndarray) -> None:
        """Use a scan's plots, at `offsets` from the radar, to reset counts of misses and to vote on its
        offset."""
        vessels, (places, errors_m) = self._echoing(stamp_ns, origin)
        plots = offsets @ (1, 1j)
        halves_m = np.array([vessel.length_m or UNSIZED_M for vessel in vessels]) / 2
        turns_rad = wrap(np.angle(places)[:, None] - np.angle(plots))
        at_range = (
            np.abs(np.abs(places)[:, None] - np.abs(plots))
            < (ECHO_M + halves_m + errors_m)[:, None]
        )
        at_range &= np.abs(turns_rad) < np.pi / 5
        for row in np.flatnonzero(at_range.any(axis=1)).tolist():
            vessel, range_m = vessels[row], max(abs(places[row]), 1)
            turns = turns_rad[row, at_range[row]]
            spread_rad = np.hypot(errors_m[row], halves_m[row] / 2) / range_m
            if np.abs(turns).min() < 3 * np.hypot(spread_rad, self.offset.residual_rad):
                vessel.missed_looks = 0
            if (
                errors_m[row] < _VOTING_M
                and range_m > _NEAREST_VOTER_M
                and self._settings.learn_radar_offset
            ):
                self.offset.vote(vessel, turns, spread_rad)

    def is_echo_of_ship(self, track: Track, origin: np.ndarray) -> bool:
        """Whether a track may be another echo of a ship's hull or, if the ship is close, of a side lobe.

        Side lobes put a ship's echo at every bearing, at its own range. A ship under way soon leaves
        that range, and a real target there can then be established.
        """
        there = complex(*(track.mean[:2] - origin))
        for vessel, its in self.near.items():
            if length_m := self._ship_m(vessel):
                ship, reach_m = complex(*(its.mean[:2] - origin)), 2 * ECHO_M + length_m / 2
                is_lobe = abs(ship) < _LOBES_M and abs(abs(there) - abs(ship)) < reach_m
                if is_lobe or abs(there - ship) < reach_m + abs(ship) * self.offset.residual_rad:
                    return True
        return False

    def add_coverage(self, look: Coverage, origin: np.ndarray) -> None:
        """Count a miss for each vessel that the radar should have seen. One behind or beside land may
        be hidden."""
        vessels, (places, errors_m) = self._echoing(look.stamp_ns, origin)
        first_m, last_m = look.ashore_m
        shadow = replace(look, ashore_m=np.array([first_m, np.where(last_m > first_m, np.inf, 0)]))
        chances, hidden = exposures(shadow, np.c_[places.real, places.imag], errors_m)
        reach_m = min(_PLAIN_M, _PLAIN_SHARE * look.farthest_m)
        in_range = (look.nearest_m + 2 * UNSIZED_M < np.abs(places)) & (np.abs(places) < reach_m)
        for row in np.flatnonzero((chances > 0.5) & in_range & ~hidden & (errors_m < 100)).tolist():
            if not vessels[row].is_on_radar:
                vessels[row].missed_looks += 1

    def _echoing(
        self, stamp_ns: int, origin: np.ndarray
    ) -> tuple[list[Vessel], tuple[np.ndarray, np.ndarray]]:
        """The near vessels that could echo; their offsets, as complex numbers; and the errors of those."""
        vessels = [v for v in self.near if v.kind != VIRTUAL_AID and v.kind not in BEACONS.values()]
        positions, errors_m = coarse_positions(
            [self.near[vessel] for vessel in vessels], stamp_ns, 0.0
        )
        return vessels, ((positions - origin) @ (1, 1j), errors_m)

    def _update_near(self, now_ns: int, boat: np.ndarray, selected: int, is_due: bool) -> None:
        """Choose the vessels that are listed as tracks, and dead-reckon each to the present."""
        vessels = self.fleet.placed(now_ns) if self._own_ship.earth.is_placed else []
        states, covariances = self.estimates(vessels, now_ns)
        own_mps = np.nan_to_num(self._own_ship.velocity_mps(now_ns))
        offsets, velocities_mps = states[:, :2] - boat, states[:, 2:] - own_mps
        ranges_m = np.hypot(*offsets.T)
        if is_due and np.hypot(*own_mps) > _OWN_MPS:
            with_us = (ranges_m < _OWN_M + np.hypot(*own_mps)) & (
                np.hypot(*velocities_mps.T) < _OWN_MPS
            )
            self._alongside = Counter(
                {vessels[i]: self._alongside[vessels[i]] + 1 for i in np.flatnonzero(with_us)}
            )
            for vessel in (each for each, seconds in self._alongside.items() if seconds > _OWN_S):
                self.fleet.mark_as_own_ship(vessel.mmsi)
        # A vessel that is already listed is not displaced by one that is only slightly nearer.
        kept = np.array([0.8 if vessel in self.near else 1 for vessel in vessels])
        wanted = [
            v.is_on_radar or v.kind in BEACONS.values() or 0 < selected == v.id for v in vessels
        ]
        ranks = np.argsort(
            kept * clearance_m(ranges_m, *closest_approach(offsets, velocities_mps))
        ).argsort()
        is_near = (ranks < self._settings.nearest_ais_tracks) | np.array(wanted, bool)
        self.distant = [vessels[row] for row in np.flatnonzero(~is_near).tolist()]
        rows = np.flatnonzero(is_near)
        self.near = {
            vessels[row]: self.near.get(vessels[row]) or self._track_of(vessels[row])
            for row in rows
        }
        if len(rows):
            modes = motion.steady_modes(states[rows], covariances[rows])
            set_modes(list(self.near.values()), [now_ns] * len(rows), modes)

    def _track_of(self, vessel: Vessel) -> Track:
        (track,) = self._tracker.filter.start(vessel.position_ns, np.zeros((1, 2)), np.eye(2)[None])
        track.state, track.vessel = TrackState.ESTABLISHED, vessel
        track.bias, track.hit_ns = np.zeros((2, 2)), 0
        return track

    def _join(self, now_ns: int, boat: np.ndarray, is_due: bool) -> None:
        """Join each vessel to the radar track that fits it, and part those that no longer fit."""
        vessels = [vessel for vessel in self.near if vessel.kind != VIRTUAL_AID]
        tracks = [
            t
            for t in self._tracker.tracks
            if t.ranged and (t.established or t.hits >= _PROVING_HITS)
        ]
        if not (vessels and tracks):
            return
        by_ais, by_radar = (
            self._tracker.predict(each, now_ns)
            for each in ([self.near[v] for v in vessels], tracks)
        )
        lengths_m = np.array([vessel.length_m or UNSIZED_M for vessel in vessels])
        distances, costs = compare(by_ais, lengths_m, by_radar, boat, self.offset.residual_rad)
        for row, vessel in enumerate(vessels):
            if is_due and (track := self.on_radar.get(vessel)) and not vessel.is_overdue(now_ns, 1):
                is_apart = distances[row, tracks.index(track)] > _PART
                self._parting[vessel] = self._parting[vessel] + 1 if is_apart else 0
                if self._parting[vessel] >= _PARTING_S:
                    self._release(vessel, now_ns)
        fits = (distances < _JOIN) & np.outer(
            [not v.is_on_radar for v in vessels], [not t.vessel for t in tracks]
        )
        for row, column in assign(
            np.where(fits, costs + 4 * np.array([not t.established for t in tracks]), np.inf)
        ):
            self._attach(vessels[row], tracks[column])
        # Any other track that lies on a ship under way, and moves with it, is another echo of that ship.
        ships = [vessel in self.on_radar and self._ship_m(vessel) for vessel in vessels]
        on_ship = (distances[np.array(ships, bool)] < _JOIN / 2).any(axis=0)
        self._tracker.end(
            [t for t, is_part in zip(tracks, on_ship, strict=True) if is_part and not t.vessel]
        )

    def _ship_m(self, vessel: Vessel) -> float:
        """Its length if it is a ship under way, and else 0. AIS gives a size only every six minutes."""
        track = self.on_radar.get(vessel)
        length_m = vessel.length_m or (track.hull(track.size_m)[0] if track else 0)
        return length_m if length_m >= _SHIP_M and vessel.is_under_way else 0.0

    def _attach(self, vessel: Vessel, track: Track) -> None:
        """Join a vessel with a radar track. The older of their ids is kept."""
        alone = self.near[vessel]
        if not track.established:
            self._tracker.establish(track, vessel.id)
        vessel.id = min(vessel.id or track.id, track.id)
        if not track.classification.votes:
            track.classification = alone.classification
        self.on_radar[vessel], track.vessel = track, vessel
        vessel.is_on_radar, vessel.missed_looks = True, 0

    def _release(self, vessel: Vessel, now_ns: int) -> None:
        """If AIS has stopped, the vessel coasts on from where radar last had it."""
        track = self.on_radar.pop(vessel)
        track.vessel, vessel.is_on_radar = None, False
        self._parting.pop(vessel, None)
        if vessel in self.near:
            self.near[vessel].classification = track.classification
        if track.established:
            track.id = self._tracker.new_id()
        elif vessel.is_overdue(now_ns, 2) and track.stamp_ns > vessel.position_ns:
            earth = self._own_ship.earth
            if place_deg := earth.locate(track.mean):
                vessel.position = Position(*place_deg, complex(*earth.east_north(track.mean[2:])))
                vessel.position_ns = track.stamp_ns

    def _assign_ids(self) -> None:
        """Give each vessel's tracks its id. If a merge has left that id on another track, that one gets
        a new id."""
        for vessel in (*self.near, *self.distant):
            vessel.id = vessel.id or self._tracker.new_id()
        for vessel, track in (*self.near.items(), *self.on_radar.items()):
            track.id = vessel.id
        taken = {vessel.id for vessel in self.near}
        for track in self._tracker.established:
            if not track.vessel and track.id in taken:
                track.id = self._tracker.new_id()
