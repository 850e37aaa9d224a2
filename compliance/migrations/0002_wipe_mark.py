from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("compliance", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="privacyrequest",
            name="wipe_mark",
            field=models.BigIntegerField(
                help_text="PostgreSQL's transaction number at the first try to wipe.", null=True
            ),
        ),
    ]
