from django.db import models

from reconstruction.models import CarModel


class Merge(models.Model):
    """What moved when one model was merged into another. It lasts while `source` is in the bin."""

    source = models.OneToOneField(CarModel, models.CASCADE, related_name="+")
    target = models.ForeignKey(CarModel, models.CASCADE, related_name="+")
    moves = models.JSONField()  # rows of `merging.Move`

    def __str__(self) -> str:
        return f"Merge of {self.source} into {self.target}"
