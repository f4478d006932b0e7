import runpy

import pytest

from seadet_ros.cueing.stage import CueingSettings
from seadet_ros.errors import InputError
from seadet_ros.radar.coherent.classifier import ClassifierSettings
from seadet_ros.radar.coherent.encoder import EncoderSettings
from seadet_ros.resources import share_folder
from seadet_ros.settings.parameters import Parameters


def loaded(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "boat.yaml").write_text(text, encoding)
    parameters = Parameters()
    parameters.load(path)
    return parameters


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "node", ["/**", "radar_classifier", "/usv/radar_classifier", "/**/radar_classifier"]
)
def test_a_parameter_file_is_read_as_people_write_it(tmp_path, node, encoding):
    parameters = loaded(tmp_path, f"{node}:\r\n  ros__parameters:\r\n    pfa: 1e-4\r\n", encoding)
    assert parameters.of(ClassifierSettings).pfa == 1e-4


def test_a_nodes_own_section_wins_and_a_shared_name_reaches_every_node(tmp_path):
    text = "cueing: {ros__parameters: {lag_s: 1}}\n"
    text += "/**: {ros__parameters: {lag_s: 0.5, radar_model: mine.onnx}}"
    parameters = loaded(tmp_path, text)
    assert parameters.of(CueingSettings).controller.pod.lag_s == 1.0
    assert {parameters.of(kind).radar_model for kind in (EncoderSettings, ClassifierSettings)} == {
        "mine.onnx"
    }


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("/**: {ros__parameters: {pfaa: 0.01}}", "unknown parameter 'pfaa'; did you mean 'pfa'"),
        ("cueing: {ros__parameters: {pfa: 0.01}}", "unknown parameter 'pfa'"),
        ("cuing: {ros__parameters: {}}", "unknown node 'cuing'; did you mean 'cueing'"),
        ("/**: {ros__parameters: {pfa: 2}}", "pfa must be from 1e-09 to 0.1, not 2"),
        ("/**: {ros__parameters: {pfa: .nan}}", "pfa must be from"),
        ("/**: {ros__parameters: {pfa: '0,001'}}", "pfa must be a number"),
        ("/**: {ros__parameters: {pfa: 0.01, pfa: 0.1}}", "duplicate key"),
        ("/**: {ros__parameters: {pan_min_deg: 90, pan_max_deg: 10}}", "pan_min_deg is more than"),
        ("pfa: 0.01", "'pfa' must lie under a node's name"),
        ("a: [", "line 1 is not valid YAML"),
        ("", "holds no"),
    ],
)
def test_a_bad_parameter_file_is_refused_with_its_cause(tmp_path, text, complaint):
    with pytest.raises(InputError, match=f"boat.yaml.*{complaint}"):
        loaded(tmp_path, text)


TWO_PODS = """
/**: {ros__parameters: {dwell_s: 3}}
/bow/cueing: {ros__parameters: {lag_s: 0.1, pan_max_deg: 90}}
stern:
  cueing: {ros__parameters: {lag_s: 0.9}}
"""


def test_each_namespace_takes_only_its_own_sections(tmp_path):
    with pytest.raises(InputError, match="choose one of its namespaces, bow, stern"):
        loaded(tmp_path, TWO_PODS)
    stern = Parameters("/stern")
    stern.load(tmp_path / "boat.yaml")
    assert stern.given["cueing"] == {"dwell_s": 3, "lag_s": 0.9}


def test_several_cameras_each_have_settings_of_their_own(tmp_path):
    text = "cueing: {ros__parameters: {camera_delay_s: 0.1, cameras.bow.frame_id: b, cameras: {aft: %s}}}"
    settings = loaded(tmp_path, text % "{frame_id: a, camera_delay_s: 0.3}").of(CueingSettings)
    delays_s = {each.frame_id: each.camera_delay_s for each in settings.cameras.values()}
    assert (settings.pod_camera.camera_delay_s, delays_s) == (0.1, {"a": 0.3, "b": 0})
    with pytest.raises(InputError, match=r"did you mean 'cameras\.aft\.frame_id'"):
        loaded(tmp_path, text % "{fame_id: a}")
    with pytest.raises(InputError, match=r"cameras\.aft\.frame_id must name a frame"):
        loaded(tmp_path, text % "{frame_id: b}")


def test_what_a_bag_implies_gives_way_to_the_user():
    parameters = Parameters()
    parameters.set({"carrier_hz": 3e9})
    parameters.assume({"carrier_hz": 5e9, "hop_s": 1})
    settings = parameters.of(EncoderSettings)
    assert (settings.carrier_hz, settings.hop_s) == (3e9, 1)


def test_the_example_file_holds_the_defaults():
    parameters = Parameters()
    parameters.load(share_folder() / "config/usv.yaml")
    assert parameters.given["cueing"]
    for kind in (EncoderSettings, ClassifierSettings, CueingSettings):
        assert parameters.of(kind) == kind()


def test_the_reference_page_is_up_to_date(request, capsys):
    docs = request.config.rootpath / "docs"
    runpy.run_path(str(docs / "write_reference.py"), run_name="__main__")
    assert capsys.readouterr().out == (docs / "reference.md").read_text(), "run `make reference`"


def test_a_choice_may_be_in_capitals_and_a_pasted_space_is_named(tmp_path):
    parameters, path = Parameters(), tmp_path / "boat.yaml"
    path.write_text("launch:\n  ros__parameters:\n    radar: NMEA")
    parameters.load(path)
    assert parameters.given["launch"] == {"radar": "nmea"}
    path.write_text(path.read_text().replace(": ", ":\xa0"), encoding="utf-8")
    with pytest.raises(InputError, match="line 3 has a no-break space"):
        parameters.load(path)
