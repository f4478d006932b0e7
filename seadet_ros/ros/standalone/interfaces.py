"""Builds the message packages that have no wheel, once, and makes them importable."""

import ctypes
import fcntl
import hashlib
import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from seadet_ros.errors import InputError
from seadet_ros.resources import cache_root
from seadet_ros.ros.messages.definitions import DEFINITIONS

_MANIFEST = """<package format="3">
  <name>{name}</name><version>0.0.0</version><description>Messages only.</description>
  <maintainer email="maintainers@seadet-ros.example">seadet_ros</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""

_PROJECT = """cmake_minimum_required(VERSION 3.21)
project({name} C CXX)
foreach(needed ament_cmake rosidl_default_generators std_msgs geometry_msgs)
  find_package(${{needed}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {files} DEPENDENCIES std_msgs geometry_msgs)
ament_package()

# CMake rejects include folders that are absent, and the wheels list some from their build host.
get_directory_property(imported IMPORTED_TARGETS)
foreach(library ${{imported}})
  get_property(listed TARGET ${{library}} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  list(FILTER listed EXCLUDE REGEX "^/opt/python/")
  set_property(TARGET ${{library}} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${{listed}})
endforeach()
"""


def provide_interfaces(*names: str) -> None:
    """Does nothing on a ROS install that has these packages."""
    if importlib.util.find_spec("rclpy") is None:
        raise InputError(
            "this needs ROS 2: source an install of it, or install the extra 'standalone'"
        )
    for name in names:
        if name in DEFINITIONS and importlib.util.find_spec(name) is None:
            prefix = _built(name)
            sys.path.append(str(prefix / "python"))
            # ROS opens these by bare name, which finds a library that is already loaded.
            for library in sorted(prefix.glob("lib/*typesupport*.so")):
                ctypes.CDLL(str(library))


def _built(name: str) -> Path:
    """The cache is outside any workspace, where colcon would take it for the real package."""
    key = hashlib.sha256(repr((sys.prefix, sys.version, DEFINITIONS[name])).encode()).hexdigest()
    cache = cache_root()
    prefix = cache / f"{name}-{key[:12]}"
    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "whole").exists():
            print(f"Building {name}, once. It takes up to a minute.", file=sys.stderr)
            _build(name, prefix)
            (prefix / "whole").touch()
    return prefix


def _build(name: str, prefix: Path) -> None:
    environment = os.environ | {
        "AMENT_PREFIX_PATH": sys.prefix,
        "CMAKE_PREFIX_PATH": sys.prefix,
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "MAKEFLAGS": "",
    }
    options = {
        "BUILD_TESTING": "OFF",
        "Python3_EXECUTABLE": sys.executable,
        "PYTHON_INSTALL_DIR": "python",
        "CMAKE_INSTALL_PREFIX": prefix,
        "CMAKE_INSTALL_RPATH": prefix / "lib",
    }
    with tempfile.TemporaryDirectory() as scratch, (prefix / "build.log").open("w") as log:
        files = {f"msg/{message}.msg": fields for message, fields in DEFINITIONS[name].items()}
        files["CMakeLists.txt"] = _PROJECT.format(name=name, files=" ".join(files))
        files["package.xml"] = _MANIFEST.format(name=name)
        Path(scratch, "msg").mkdir()
        for file, text in files.items():
            Path(scratch, file).write_text(text + "\n")
        for arguments in (
            ["-B", "build", *(f"-D{option}={value}" for option, value in options.items())],
            ["--build", "build", "--target", "install", "--parallel", str(os.cpu_count())],
        ):
            done = subprocess.run(
                ["cmake", *arguments], cwd=scratch, env=environment, stdout=log, stderr=log
            )
            if done.returncode:
                raise InputError(
                    f"{name} is not installed and could not be built (see {log.name}): "
                    "install its ROS package, or a C++ compiler and Python's headers"
                )
