from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("refunds", "0001_initial")]

    operations = [
        migrations.RemoveConstraint(model_name="refund", name="one_request_per_key"),
        migrations.AddConstraint(
            model_name="refund",
            constraint=models.UniqueConstraint(fields=("idempotency_key", "client"), name="one_request_per_key"),
        ),
    ]
