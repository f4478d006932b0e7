"""How a radar recording was made."""

from dataclasses import dataclass

from seadet_ros.settings.declaring import Settings, setting

POLARISATIONS = ("hh", "hv", "vh", "vv")


@dataclass(frozen=True)
class Capture(Settings):
    """The defaults are the IPIX radar's. A .cdf file's own values replace these."""

    prf_hz: float = setting(1000.0, "The pulse repetition frequency.", "Hz", (1, 1e6))
    carrier_hz: float = setting(9.39e9, "The radar's carrier frequency.", "Hz", (1e9, 1e11))
    range_m: float = setting(2664.0, "The range of the first cell.", "m", (0, 500_000))
    cell_m: float = setting(15.0, "The spacing of the range cells.", "m", (0.01, 1000))
    bearing_deg: float = setting(
        0.0, "The beam's bearing, clockwise from north.", "deg", (-360, 360)
    )
    beam_deg: float = setting(0.9, "The horizontal beamwidth.", "deg", (0.01, 90))
    polarisation: str = setting(
        "hh", "The polarisation to read from an IPIX file.", choices=POLARISATIONS
    )
