"""The product's settings, on a throwaway data folder and with none of the caller's services."""

import os
import tempfile

_data_dir = tempfile.TemporaryDirectory(prefix="carsite-tests-")
for _name in [name for name in os.environ if name.startswith(("CARSITE_", "AWS_"))]:
    del os.environ[_name]
os.environ["CARSITE_DATA_DIR"] = _data_dir.name
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # boto3 talks to the tests' own server alone

from carsite import environment  # noqa: E402
from carsite.settings import *  # noqa: E402, F403

# In a file, so that the threads of a browser test's server each get a connection of their own.
SQLITE["TEST"] = {"NAME": f"{_data_dir.name}/tests.sqlite3"}  # noqa: F405
SQLITE["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # noqa: F405
if os.environ.get("TEST_DATABASE") == "postgresql":  # conftest.py starts it, and fills in the port
    DATABASES = {"default": environment.postgresql("postgres://carsite@127.0.0.1:1/carsite")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow
