"""The site, for any WSGI server."""

import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "carsite.settings")
application = get_wsgi_application()
get_resolver().check()  # imports every view now
gc.freeze()  # so that no request pays for a collection that scans the libraries' objects
