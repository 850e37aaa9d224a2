from functools import partial

from django.apps import AppConfig
from django.conf import settings
from django.db.backends.signals import connection_created
from django.db.models import Q
from django.db.models.signals import post_migrate, post_save


class ConsentConfig(AppConfig):
    name = "consent"
    verbose_name = "Authority and record"

    def ready(self) -> None:
        from consent import append_only, journal, operations, people, work, write_queue
        from consent.models import Operation, Person

        connection_created.connect(write_queue.join)
        post_migrate.connect(append_only.install, sender=self)
        post_save.connect(people.note_superuser, sender=Person)
        replies = Q(kind__startswith="reply.")  # a help desk that hangs must not hold the payout workers
        writes = partial(work.Queue, Operation, step=operations.advance, along=("approval",))
        depth = max(32, 2 * settings.PAYOUT_WORKERS)
        work.register(writes(work.Lane.PAYOUTS, depth=depth, rows=~replies))
        work.register(writes(work.Lane.GENERAL, depth=2, part="reply", rows=replies))
        work.repeat("journal.seal", journal.seal_regularly)
