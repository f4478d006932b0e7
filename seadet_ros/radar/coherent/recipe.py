"""How a radar model is trained. Kept apart from torch, so that it can be checked without it."""

from dataclasses import dataclass

from seadet_ros.settings.declaring import Settings, setting

FALSE_ALARM_COST = 6.0
"""Against a miss, in training the default, which is judged far out in the clutter's tail.

Its score is therefore the log likelihood ratio less the logarithm of this."""


@dataclass(frozen=True)
class RadarRecipe(Settings):
    encoding: str = setting(
        "doppler", "The image of a window.", choices=("doppler", "gadf_rp", "gadf", "rp")
    )
    network: str = setting("mobilevit_xxs", "A timm network, for the paper's images.")
    attention: str = setting(
        "ca", "After MobileViT's layers 1 and 2.", choices=("ca", "se", "cbam", "gam", "none")
    )
    activation: str = setting(
        "silu", "In MobileViT's MobileNetV2 blocks.", choices=("silu", "gelu", "relu6")
    )
    steps: int = setting(
        12000, "Steps of 128 windows, or of 16 for the paper's images.", within=(1, 1e8)
    )
    recorded_share: float = setting(
        0.25, "Of the examples, where recordings are given. The paper's is 1.", within=(0, 1)
    )
    seed: int = setting(0, "Of the weights and the examples.", within=(0, 2**31))
