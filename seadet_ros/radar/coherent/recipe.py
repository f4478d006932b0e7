"""How a radar model is trained. Kept apart from torch, so that it can be checked without it."""

from dataclasses import dataclass

from seadet_ros.settings.declaring import Settings, setting

FALSE_ALARM_COST = 6.0
"""The cost of a false alarm relative to a miss, in training the default model.

It is high because the model is used far out in the clutter's tail. The model's score is therefore
the log likelihood ratio minus the logarithm of this cost.
"""


@dataclass(frozen=True)
class RadarRecipe(Settings):
    encoding: str = setting(
        "doppler", "How a window becomes an image.", choices=("doppler", "gadf_rp", "gadf", "rp")
    )
    network: str = setting("mobilevit_xxs", "A timm network, for the paper's images.")
    attention: str = setting(
        "ca",
        "The attention block after MobileViT's layers 1 and 2.",
        choices=("ca", "se", "cbam", "gam", "none"),
    )
    activation: str = setting(
        "silu",
        "The activation in MobileViT's MobileNetV2 blocks.",
        choices=("silu", "gelu", "relu6"),
    )
    steps: int = setting(
        12000, "Steps of 128 windows, or of 16 for the paper's images.", within=(1, 1e8)
    )
    recorded_share: float = setting(
        0.25,
        "The share of examples taken from recordings, if any are given. The paper's is 1.",
        within=(0, 1),
    )
    seed: int = setting(0, "The random seed for the weights and the examples.", within=(0, 2**31))
