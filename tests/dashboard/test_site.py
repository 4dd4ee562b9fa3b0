"""What the site's processes may load."""

import os
import subprocess
import sys


def test_the_web_process_imports_no_network_and_no_numba():
    heavy = {"numba", "openvino", "torch"}
    script = f"import sys, carsite.wsgi, carsite.urls; print({heavy} & set(sys.modules))"
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "set()\n"


def test_a_worker_loads_no_thread_pools_before_it_forks():
    script = (
        "import sys, django; django.setup(); import carsite.management.commands.worker; "
        "print({'cv2', 'openvino', 'torch', 'numba', 'sklearn'} & set(sys.modules))"
    )
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "set()\n"
