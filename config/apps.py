from django.apps import AppConfig


class ConfigApp(AppConfig):
    name = "config"

    def ready(self) -> None:
        from config.monitoring import logs
        from config.runtime import housekeeping
        from consent import pending, sealing
        from consent.access import second_factor
        from consent.gate import outbox
        from consent.jobs import incidents, queues

        pending.on_entry.append(logs.tell_of_entry)
        incidents.on_recovery.append(outbox.wake_the_delayed)
        queues.repeat("journal.seal", sealing.seal_regularly)
        queues.repeat("second_factors.protect", second_factor.protect_older_ones)
        queues.repeat("housekeeping", housekeeping.tidy_up)
