from typing import Any

from django.core.management import BaseCommand, CommandError

from carsite.vision import networks, weights


class Command(BaseCommand):
    help = "Download and convert the networks now, instead of on first need."
    requires_system_checks = ()

    def handle(self, **options: Any) -> None:
        try:
            weights.fetch_all()
            networks.prepare_all()
        except weights.WeightsError as error:
            raise CommandError(error) from error
        for network in weights.NETWORKS:
            self.stdout.write(
                f"{network.name}: {network.repo}, {network.megabytes} MB, {network.licence}"
            )
