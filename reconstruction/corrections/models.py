from django.db import models
from django.utils import timezone

from carsite.jobs.models import Job
from reconstruction.models import Frame


class Erasure(models.Model):
    """A lasso. What the frame shows inside it is left out of every build's curves."""

    frame = models.ForeignKey(Frame, models.CASCADE, related_name="erasures")
    region = models.JSONField()  # a polygon: [x, y] pairs in the upload's pixels

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Lasso in {self.frame}"

    @property
    def svg_points(self) -> str:
        """SVG puts pixel centres at halves."""
        return " ".join(f"{x + 0.5:.1f},{y + 0.5:.1f}" for x, y in self.region)


class MaskClick(models.Model):
    """A question from the mask editor to a worker. Nothing changes until the editor saves."""

    frame = models.ForeignKey(Frame, models.CASCADE, related_name="+")
    mask = models.BinaryField()  # the PNG in the editor: some 20 kB, and soon deleted
    x = models.PositiveIntegerField()  # in that mask's pixels
    y = models.PositiveIntegerField()
    patch = models.JSONField(null=True)  # the answer: {"adds": bool, "path": SVG path data}
    job = models.ForeignKey(Job, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Click in {self.frame}"
