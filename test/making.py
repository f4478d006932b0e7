"""Inputs that several tests need."""

import csv
from datetime import datetime, timezone
from pathlib import Path

import av
import numpy as np
from scipy.io import netcdf_file

from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.transforms import OPTICAL, Pose
from seadet_ros.radar.coherent.pulses import Beam, PulseBlock
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.ros.messages.cdr import deserialise, serialise
from seadet_ros.sim.clutter import Sea
from seadet_ros.sim.echoes import ClutterStream
from seadet_ros.sim.render import Figure, Weather, render
from seadet_ros.sim.shapes import SCENARIO_STYLES, draw_shape

SECOND = 10**9
START = 1_800_000_000 * SECOND


def received(kind, fields):
    """The message that a subscriber gets."""
    return deserialise(kind, serialise(kind, fields))


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def echoes(seconds, cells=1, target_cells=(), doppler_hz=40.0, sea_state=2, seed=0):
    """(pulses, cells) at 1000 pulses/s, with a line 10 dB over the clutter in the target's cells."""
    pulses = round(seconds * 1000)
    iq = (
        ClutterStream(Sea.of_state(sea_state, cells), np.random.default_rng(seed))
        .take(pulses)
        .copy()
    )
    time_s = np.arange(pulses) / 1000
    line = 3 * np.exp(2j * np.pi * (doppler_hz * time_s + np.sin(1.3 * time_s)))
    iq[:, list(target_cells)] += line[:, None]
    return iq


def block(iq, start_s=0.0, bearing_rad=0.0, prf_hz=1000.0):
    stamp_ns = START + round(start_s * SECOND)
    last_m = 1000 + 15.0 * (iq.shape[1] - 1)
    beam = Beam(stamp_ns, "radar_link", bearing_rad, 0.02, 1 / prf_hz, 1000.0, last_m)
    return PulseBlock(beam, iq.astype(np.complex64))


def blocks(iq, size=100, prf_hz=1000.0, start_s=0.0):
    return [
        block(iq[i : i + size], start_s + i / prf_hz, prf_hz=prf_hz)
        for i in range(0, len(iq), size)
    ]


def sectors(turns, last_range_m=630.0, start_s=0.0):
    """Pictures (720 spokes clockwise from the bow, cells), at 2.4 s a turn, stamped on arrival."""
    step_rad, parts = -np.pi / 360, np.concatenate(turns).reshape(-1, 30, turns[0].shape[1])
    return [
        Sector(
            START + round((start_s + (n + 1) / 10) * SECOND),
            "radar_link",
            30 * n * step_rad % (2 * np.pi),
            step_rad,
            0.0,
            last_range_m,
            part,
        )
        for n, part in enumerate(parts)
    ]


def seascape(width=640, height=360, across_m=0.0, focal_px=2400.0, roll_rad=0.0, pitch_rad=0.0):
    """A rendered vessel at 300 m, and its true box."""
    lens = Lens(width, height, (focal_px, focal_px), (width / 2, height / 2))
    shape = draw_shape(SCENARIO_STYLES["vessel"], np.random.default_rng(1))
    vessel = Figure(shape, np.array([300.0, across_m, 0]), 12.0)
    camera = Pose.from_euler((0, 0, 3), roll_rad, pitch_rad) @ OPTICAL
    pixels, (box,) = render(lens, camera, Weather(), [vessel], 0)
    return pixels, box


def write_ipix(path, channels, order=(0, 1, 2, 3), dtype="b", sent="A"):
    """A file in the published layout. `channels` maps a polarisation to complex (pulses, cells)."""
    pulses, cells = next(iter(channels.values())).shape
    adc = np.zeros((pulses, 2, cells, 4))
    for (transmit, receive), iq in channels.items():
        first = 0 if transmit == receive else 2
        adc[:, "hv".index(transmit), :, order[first]] = iq.real
        adc[:, "hv".index(transmit), :, order[first + 1]] = iq.imag
    counts = (
        np.round(adc * 8 + 136).clip(0, 255).astype("u1").view("b")
        if dtype == "b"
        else np.round(adc * 500)
    )
    with netcdf_file(path, "w") as file:
        file.TX_polarization = sent
        for name, size in {"nsweep": pulses, "ntxpol": 2, "nrange": cells, "nadc": 4}.items():
            file.createDimension(name, size)
        axes = (
            ("nsweep", "ntxpol", "nrange", "nadc") if sent == "A" else ("nsweep", "nrange", "nadc")
        )
        file.createVariable("adc_data", dtype, axes)[:] = (
            counts if sent == "A" else counts[:, "HV".index(sent)]
        )
        file.createVariable("range", "f", ("nrange",))[:] = 2574 + 15 * np.arange(cells)
        file.createVariable("azimuth_angle", "f", ("nsweep",))[:] = 128.9
        scalars = {
            "PRF": 1000,
            "RF_frequency": 9.39,
            "radar_lat": 44.62,
            "radar_lon": 63.43,
            "antenna_beamwidth": 0.9,
        }
        for name, value in scalars.items():
            file.createVariable(name, "f", ())[...] = value
        for name, index in zip(("like_I", "like_Q", "cross_I", "cross_Q"), order, strict=True):
            file.createVariable(f"adc_{name}", "i", ())[...] = index
    return path


def write_spokes(path, seconds, echoes_at, start_s=0.0):
    """A .npz of 2.5 s turns to 1270 m. `echoes_at(time_s)` gives bearings from the bow and ranges."""
    spoke = np.arange(round(seconds / 2.5 * 720))
    time_s, bearing_deg, echo = (
        spoke * 2.5 / 720,
        spoke % 720 / 2,
        np.zeros((len(spoke), 255), "u1"),
    )
    for row in spoke:
        for there_deg, range_m in echoes_at(time_s[row]):
            if abs((there_deg - bearing_deg[row] + 180) % 360 - 180) < 2.4:
                echo[row, round(range_m / 5) - 1 : round(range_m / 5) + 2] = 12
    np.savez(
        path,
        time_s=start_s + time_s,
        bearing_deg=bearing_deg,
        range_m=1270.0 + 0 * time_s,
        echo=echo,
    )
    return path


def turning_boat(time_s):
    """East, north and heading, at 5 m/s round a circle to starboard."""
    turn_rad = np.radians(3) * time_s
    radius_m = 5 / np.radians(3)
    return (
        radius_m * (1 - np.cos(turn_rad)),
        radius_m * np.sin(turn_rad),
        np.degrees(turn_rad) % 360,
    )


def seen_from_the_turning_boat(time_s, east_m=400, north_m=500):
    east, north, heading_deg = turning_boat(time_s)
    offset = (east_m - east, north_m - north)
    return [(np.degrees(np.arctan2(*offset)) - heading_deg, np.hypot(*offset))]


def write_log(path, seconds, start_s=START / SECOND, form="RMC"):
    """Of the turning boat, from 60 N 5 E."""
    lines = []
    for second in range(seconds + 1):
        east, north, heading_deg = turning_boat(second)
        when = datetime.fromtimestamp(start_s + second, timezone.utc)
        place = f"60{north / 111_412 * 60:08.5f},N,005{east / 55_800 * 60:08.5f},E"
        rmc = f"$GPRMC,{when:%H%M%S},A,{place},9.72,{heading_deg:.1f},{when:%d%m%y},,"
        gga, hdt = f"$GPGGA,{when:%H%M%S},{place},1,9,1,0,M,,M,,", f"$HEHDT,{heading_deg:.1f},T"
        stamped = [
            f"{start_s + second:.3f} {line}"
            for line in (hdt, gga.replace(f"{when:%H%M%S}", "010203"))
        ]
        lines += {"RMC": [rmc, hdt], "GGA": [gga, hdt], "stamped": stamped, "no heading": [rmc]}[
            form
        ]
    Path(path).write_text("\r\n".join(lines))
    return path


def grey_video(count, first=0):
    """Frames of 64 x 48 whose grey counts from 0 to 19 and again, with a white top left corner."""
    for index in range(count):
        pixels = np.full((48, 64, 3), 10 + index % 20 * 12, np.uint8)
        pixels[:16, :16] = 255
        frame = av.VideoFrame.from_ndarray(pixels, format="bgr24").reformat(format="yuv420p")
        frame.pts = first + index
        yield frame


def grey_levels(pictures):
    return [round((int(each.pixels[40, 50, 1]) - 10) / 12) for each in pictures]
