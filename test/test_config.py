"""The shipped files for other programs and other pods."""

import pytest

from seadet_ros.pipeline import STAGES
from seadet_ros.recordings.documents import read_yaml
from seadet_ros.resources import share_folder
from seadet_ros.ros.messages.topics import TOPICS
from seadet_ros.settings.parameters import LaunchSettings, Parameters
from seadet_ros.sim.scenario import load_scenario

CONFIG = share_folder() / "config"


def published(topic):
    """Its type, if a node of ours writes it."""
    assert any(topic in wiring.outputs for wiring in STAGES.values())
    return TOPICS[topic].type.rpartition("/")[2]


def test_rviz_shows_only_what_we_publish_and_with_stock_displays():
    displays = read_yaml(CONFIG / "seadet.rviz")["Visualization Manager"]["Displays"]
    with_topics = [each for each in displays if "Topic" in each]
    assert len(with_topics) == 7
    for display in with_topics:
        assert display["Class"] == f"rviz_default_plugins/{published(display['Topic']['Value'])}"


def test_the_costmap_layer_reads_our_clouds_and_overrides_each_default_that_would_drop_them():
    costmap = read_yaml(CONFIG / "nav2_costmap.yaml")["global_costmap"]["global_costmap"]
    layer = costmap["ros__parameters"]["seadet_layer"]
    marking, clearing = (layer[name] for name in layer["observation_sources"].split())
    for source in (marking, clearing):
        assert source["data_type"] == published(source["topic"].lstrip("/"))
    assert all(
        each["min_obstacle_height"] < -5 < 5 < each["max_obstacle_height"]
        for each in (layer, marking, clearing)
    )
    assert (
        min(marking["obstacle_max_range"], clearing["raytrace_max_range"])
        > costmap["ros__parameters"]["width"]
    )


@pytest.mark.parametrize("path", sorted(CONFIG.glob("pods/*")), ids=lambda path: path.stem)
def test_each_pods_example_loads(path):
    parameters = Parameters()
    parameters.load(path)
    assert set(parameters.of(LaunchSettings).remappings) == {"pod/command", "pod/joint_states"}


@pytest.mark.parametrize("path", sorted(CONFIG.glob("scenarios/*")), ids=lambda path: path.stem)
def test_each_scenario_starts_with_its_targets_within_the_radars_range(path):
    scenario = load_scenario(path.stem)
    radar = scenario.radar
    assert all(
        0 < t.range_m - radar.first_range_m < radar.cells * radar.cell_m for t in scenario.targets
    )
