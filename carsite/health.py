"""What a monitor asks."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from carsite.jobs.models import Queue, unserved_queues


@login_not_required
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """200 when the database answers and every queue has a worker, else 503."""
    try:
        unserved = unserved_queues()
    except DatabaseError:
        return JsonResponse({"ok": False, "database": False}, status=503)
    workers = {queue: queue not in unserved for queue in Queue}
    body = {"ok": not unserved, "database": True, "workers": workers}
    return JsonResponse(body, status=503 if unserved else 200)
