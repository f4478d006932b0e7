import numpy as np
import pytest
from making import received

from seadet_ros.errors import InputError
from seadet_ros.ros.messages import detections
from seadet_ros.tracking.measurements import Measurement, Measurements

PLACE = {"position": {"x": 30.0, "y": -4.0}}


def read(fields):
    (found,) = detections.read_plots(received("vision_msgs/msg/Detection3DArray", fields))
    return found.measurements[0]


def test_a_plot_keeps_its_place_spread_and_margin():
    sent = Measurement(np.array([30.0, -4]), np.array([[9.0, 2], [2, 4]]), 3.5)
    got = read(detections.write_plots(Measurements(0, "radar", [sent]))[0])
    assert (*got.position, *got.covariance.ravel(), got.margin) == pytest.approx(
        (30, -4, 9, 2, 2, 4, 3.5)
    )


@pytest.mark.parametrize(
    "detection", [{"bbox": {"center": PLACE}}, {"results": [{"pose": {"pose": PLACE}}]}]
)
def test_another_radars_sparse_detection_is_understood(detection):
    got = read({"detections": [detection]})
    assert (*got.position, got.covariance[0, 0]) == (30, -4, 100)


@pytest.mark.parametrize(
    ("position", "variance", "complaint"), [(np.nan, 1, "not finite"), (1, -1, "not positive")]
)
def test_an_impossible_plot_is_refused(position, variance, complaint):
    with pytest.raises(InputError, match=complaint):
        read(
            detections.write_plots(
                Measurements(
                    0, "radar", [Measurement(np.full(2, position), variance * np.eye(2), 0)]
                )
            )[0]
        )
