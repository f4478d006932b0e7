"""Prints docs/reference.md from the settings' own declarations. Run it with `make reference`."""

from math import isnan

from seadet_ros.settings.declaring import Settings, allowed_values
from seadet_ros.settings.parameters import NODES
from seadet_ros.sim import scenario


def as_text(default: object) -> str:
    match default:
        case bool():
            return str(default).lower()
        case float():
            return "" if isnan(default) else f"{default:g}"
        case tuple():
            return ", ".join(map(as_text, default))
    return str(default)


def print_table(title: str, kind: type[Settings]) -> None:
    print(f"\n### {title}\n\n| Name | Default | Allowed | Meaning |\n|---|---|---|---|")
    for name, field in kind.parameters(["cameras.NAME."]).items():
        if field.type in (float, int, bool, str, tuple[str, ...], tuple[float, ...]):
            meaning = field.metadata["help"] + (" Live." if field.metadata["live"] else "")
            print(f"| `{name}` | {as_text(field.default)} | {allowed_values(field)} | {meaning} |")


if __name__ == "__main__":
    print("# Parameters and scenarios\n\nThis page is generated from the code by `make reference`.")
    print("\n## Node parameters\n")
    print("Set them in a parameter file, as in `config/usv.yaml`, or with `--set NAME=VALUE`.")
    print(
        "A parameter marked Live can also be changed with `ros2 param set`. An unknown name is an error."
    )
    for name, settings in NODES.items():
        print_table(f"`{name}`", settings)
    print("\n## Scenarios\n")
    print("A scenario is a YAML file like `config/scenarios/buoy_500m.yaml`.")
    print("Bearings and courses are clockwise from true north.")
    print_table("At the top", scenario.Scenario)
    for key in ("boat", "radar", "pod"):
        print_table(f"Under `{key}`", getattr(scenario, key.title()))
    for key, kind in (
        ("cameras", scenario.FixedCamera),
        ("targets", scenario.Target),
        ("waypoints", scenario.Place),
        ("turns", scenario.Turn),
        ("land", scenario.Shore),
        ("rain", scenario.Rain),
    ):
        print_table(f"In each item of `{key}`", kind)
