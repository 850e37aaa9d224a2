"""The optional language model's part in triage. It is asked outside any transaction, and its answers are kept in
`Refund.reading` beside a digest of the text they are about, so that work under a lock only looks them up."""

import logging
from typing import Any

from django.conf import settings
from pydantic import BaseModel

from consent import hashing, work
from consent.actors import Actor
from gateways.errors import GatewayError
from gateways.language_model import client
from refunds import cases
from refunds.models import Refund
from refunds.models.refund import UNDECIDED
from refunds.reading import Reading, read_request, remedies_claimed, second_opinion
from refunds.reading.cards import without_cards
from refunds.reading.emails import parts_of
from refunds.reading.second_opinion import Rewording, Suggestion
from refunds.reckoning import reply_checks
from refunds.reckoning.assessment import Assessment

log = logging.getLogger(__name__)

READ, POLISH = "model_reading", "model_reply"


def consult_model(refund: Refund) -> None:
    if settings.LANGUAGE_MODEL and not _kept(refund, READ, refund.message):
        shown = parts_of(without_cards(refund.message)).own
        if shown:
            _ask(refund, READ, refund.message, shown, second_opinion.READING_INSTRUCTIONS, Suggestion)


def read(refund: Refund) -> Reading:
    """Put the reading of the message on the row. It calls nothing."""
    reading = read_request(refund.message)
    if answer := _kept(refund, READ, refund.message).get("answer"):
        reading = second_opinion.combined(reading, Suggestion.model_validate(answer), refund.message)
    refund.reading = refund.reading | reading.model_dump(mode="json")
    return reading


def wants_polish(refund: Refund) -> bool:
    return bool(settings.LANGUAGE_MODEL and settings.MODEL_POLISHES and not refund.reply_edited)


def polish(refund: Refund) -> None:
    """The model sees the draft alone, so nothing in the customer's message can steer the reply."""
    if refund.assessment and not (_kept(refund, POLISH, refund.reply) or _is_polished(refund)):
        shown = without_cards(refund.reply)
        _ask(refund, POLISH, refund.reply, shown, second_opinion.POLISHING_INSTRUCTIONS, Rewording)


def polished(refund: Refund, assessment: Assessment) -> str:
    """The model's wording of the draft in `refund.reply` if it says the same, and otherwise the draft."""
    draft = refund.reply
    text: str = _kept(refund, POLISH, draft).get("answer", {}).get("reply", "")
    says_the_same = second_opinion.keeps_the_facts(draft, text) and remedies_claimed(text) == remedies_claimed(draft)
    return text if says_the_same and not reply_checks.fault_in(text, assessment, delivers=True) else draft


def drafter(refund: Refund, triage: Actor) -> str:
    if refund.drafter and not refund.drafter.startswith("triage "):  # of any release
        return refund.drafter
    used = refund.reading[POLISH] if _is_polished(refund) else _kept(refund, READ, refund.message)
    return f"{triage.name} with {used['model']}" if "answer" in used else triage.name


def _is_polished(refund: Refund) -> bool:
    return bool(refund.reply == refund.reading.get(POLISH, {}).get("answer", {}).get("reply"))


def _kept(refund: Refund, key: str, text: str) -> dict[str, Any]:
    kept = refund.reading.get(key)
    return kept if kept and kept["about"] == hashing.digest(text, refund.salt) else {}


def _ask(refund: Refund, key: str, about: str, shown: str, instructions: str, shape: type[BaseModel]) -> None:
    """A failure is kept too, so that a model that is down costs each case one timeout."""
    model = settings.LANGUAGE_MODEL
    if model is None:
        return
    kept: dict[str, Any] = {
        "about": hashing.digest(about, refund.salt),
        "model": f"{model.name} (prompt {second_opinion.PROMPT_VERSION})",
    }
    try:
        kept["answer"] = client.ask(model, instructions, shown, shape).model_dump(mode="json")
    except GatewayError as error:
        log.warning("The language model gave nothing usable for %s (%s).", refund.subject, type(error).__name__)
        kept["failure"] = str(error)[:300].encode("ascii", "replace").decode().replace("\0", "")
    refund.reading = refund.reading | {key: kept}
    with cases.locked(refund.pk) as current:
        work.renew_lease()
        if current.state in UNDECIDED and current.message == refund.message:
            current.reading = current.reading | {key: kept}
            facts = {"model": kept["model"], "task": key, "answered": "answer" in kept}
            cases.commit(current, Actor.component("triage"), "refund.model_asked", **facts)
