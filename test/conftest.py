import os
from pathlib import Path

import pytest
from hypothesis import settings

# Before anything imports rclpy: no test may be heard beyond this machine, or by another test run.
os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
    ROS_STATIC_PEERS="",
    ROS_DOMAIN_ID=str(20 + os.getpid() % 60),
)

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if "SEADET_DATA" not in os.environ:
        pytest.skip("SEADET_DATA does not name a folder of real recordings")
    return Path(os.environ["SEADET_DATA"])


@pytest.fixture
def seadet(monkeypatch, capsys):
    """Runs the command in this process. Returns its exit code, or its error line; and its output."""
    from seadet_ros.cli.main import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["seadet", *map(str, arguments)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return run
