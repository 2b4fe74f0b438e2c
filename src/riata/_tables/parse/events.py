"""The words in which a table says that an event happened, or that a row was censored."""

import re

# Each word for an event, with the word for its absence that usually goes with it.
COUNTERPARTS = {
    **{"1": "0", "2": "1", "true": "false", "t": "f", "yes": "no", "y": "n"},
    **dict.fromkeys(("dead", "died", "death", "deceased"), "alive"),
    **dict.fromkeys(("event", "observed", "uncensored", "failed", "failure"), "censored"),
    **dict.fromkeys(("relapse", "relapsed", "recurrence", "recurred", "progressed"), "censored"),
    **dict.fromkeys(("churn", "churned", "cancelled", "canceled", "defaulted"), "active"),
}
_CENSORED = {
    *("0", "false", "f", "no", "n", "alive", "living", "survived"),
    *("censored", "censor", "right-censored", "active", "retained", "ongoing", "running"),
}


def event_word(level: str) -> str:
    """Return a level in lower case, and a number such as 01 or 1.00 as its digit."""
    return re.sub(r"^0*([0-9])(?:[.,]0*)?$", r"\1", level.strip().lower())


def says_happened(level: str) -> bool:
    """Say whether a level means the event. 2 does so only beside 1, and so not on its own."""
    return event_word(level) in COUNTERPARTS.keys() - {"2"}


def says_censored(level: str) -> bool:
    word = event_word(level)
    negation, _, rest = word.partition(" ")
    return word in _CENSORED or (negation in ("no", "not") and says_happened(rest))
