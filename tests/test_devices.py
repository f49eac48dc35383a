import subprocess
import sys
from pathlib import Path


def test_the_code_for_a_gpu_on_a_pretend_device():
    tests = Path(__file__).with_name("on_pretend_device.py")
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", tests]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
