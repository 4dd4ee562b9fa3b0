"""The product's settings, on a throwaway data folder and with none of the caller's services."""

import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="carsite-tests-")
for _name in [name for name in os.environ if name.startswith("CARSITE_")]:
    del os.environ[_name]
os.environ["CARSITE_DATA_DIR"] = _data_dir.name

from carsite.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow
