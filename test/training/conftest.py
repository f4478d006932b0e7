import pytest


@pytest.fixture
def small_crops(monkeypatch):
    """A whole run of the camera's trainer then takes a seventh of the pixels."""
    for module in ("camera", "camera_recipes"):
        monkeypatch.setattr(f"seadet_ros.training.{module}.CROP_PX", 96)
