from datetime import timedelta

from django import template

from carsite.jobs import models

register = template.Library()
register.simple_tag(models.unserved_queues)


@register.filter
def span(length: timedelta) -> str:
    """A length of time as people say it: 4 s, 3 min, 1 h 20 min."""
    seconds = max(1, round(length.total_seconds()))
    if seconds < 90:
        return f"{seconds} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
