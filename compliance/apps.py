from django.apps import AppConfig


class ComplianceConfig(AppConfig):
    name = "compliance"
    verbose_name = "Compliance and finance"

    def ready(self) -> None:
        from compliance import wiring

        wiring.connect(self.verbose_name)
