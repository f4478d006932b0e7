import subprocess
import sys

import pytest

from seadet_ros.inference import runtimes

FIRST_USE_BY_FOUR_THREADS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from seadet_ros.inference.openvino_cpu import new_core

new_core()
import openvino

def convert(barrier):
    barrier.wait()
    return openvino.Type.u8.to_dtype()  # Every inference begins with this.

sys.setswitchinterval(1e-6)
list(ThreadPoolExecutor(4).map(convert, 4 * [Barrier(4)]))
"""


@pytest.mark.skipif(not runtimes._ON_X86, reason="OpenVINO runs only on x86")
def test_threads_that_begin_their_first_inference_together_do_not_deadlock():
    subprocess.run([sys.executable, "-c", FIRST_USE_BY_FOUR_THREADS], check=True, timeout=30)
