"""What a column's name suggests that it holds."""

import re
from functools import lru_cache

_CODE_WORDS = {"zip", "zipcode", "postcode", "postal", "postalcode", "plz", "fips", "code", "邮编"}
_DATE_WORDS = {"date", "day", "time", "datetime", "timestamp", "datum", "fecha", "日期"}
_YEAR_WORDS = {"year", "yr", "jahr", "año", "année", "年", "年份"}
_DURATION_WORDS = {"duration", "elapsed", "took", "taken", "spent", "length", "runtime", "wait"}
# The last word of a name such as "Row", "Sr. No." or "column_1".
_INDEX_WORDS = {
    *("index", "idx", "row", "rows", "rowname", "rownames", "rownum", "rn", "line", "column"),
    *("no", "nr", "num", "number", "sno", "sn", "serial", "seq", "sequence", "order", "position"),
    *("pos", "place", "obs", "observation", "record", "entry", "item", "case", "sample", "subject"),
    *("key", "i"),
}
# What pandas, R and SAS call a column of row numbers, and short forms of "number".
_INDEX_NAME = re.compile(r"level_\d+|X(\.\d+)?|V1|_N_|(?i:s ?/ ?no?\.?|n\.? ?[º°].*)")
_CENSORING_WORDS = {
    *("censored", "censor", "censoring", "cens", "cnsr"),
    *("alive", "living", "survived", "active", "retained"),
}
_EVENT_WORDS = {
    *("event", "fustat", "death", "dead", "died", "deceased", "failed", "failure"),
    *("relapse", "recurrence", "churn", "churned", "arrest", "censored", "censor", "cens", "cnsr"),
}
_FOLLOW_UP_WORDS = {
    *("time", "futime", "stime", "survtime", "stop", "duration", "tenure", "lifetime", "tte"),
    *("survival", "follow", "followup", "days", "week", "weeks", "months", "years"),
}
_COUNT_WORDS = {"count", "counts", "cnt", "nb", "visits"}
_EXPOSURE_WORDS = {"exposure", "expo", "pyears", "pyrs", "personyears", "holders"}
_RATING_WORDS = {"rating", "score", "grade", "quality", "stars", "class", "label", "type", "code"}
_SUBJECT_WORDS = {"subject", "patient", "person", "customer", "usubjid", "subjid", "patid"}
_IDENTIFIER_WORDS = {"id", "pid", "uid", "uuid", "rowid", "编号", "序号"}


def _words(name: str) -> list[str]:
    """Split "zipCode", "zip_code", "Zip Code" or "IDpol" into lower-case words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^ID)(?=[A-Z]?[a-z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.lower())


def names_a_date(name: str) -> bool:
    return not _DATE_WORDS.isdisjoint(_words(name))


def names_a_year(name: str) -> bool:
    return not _YEAR_WORDS.isdisjoint(_words(name))


def names_a_duration(name: str) -> bool:
    return not _DURATION_WORDS.isdisjoint(_words(name))


def names_censoring(name: str) -> bool:
    """Say whether a column is named for the absence of an event."""
    return not _CENSORING_WORDS.isdisjoint(_words(name))


def names_an_event(name: str) -> bool:
    words = _words(name)
    is_status = words[-1:] == ["status"] and words[0] in ("status", "vital", "survival", "os")
    return is_status or not _EVENT_WORDS.isdisjoint(words)


def names_a_follow_up(name: str) -> bool:
    return not _FOLLOW_UP_WORDS.isdisjoint(_words(name))


def names_a_start(name: str) -> bool:
    return _words(name) in (["start"], ["tstart"], ["t", "start"], ["entry"])


def names_a_count(name: str) -> bool:
    words = _words(name)
    is_number_of = len(words) > 1 and (words[0] in ("n", "num") or words[:2] == ["number", "of"])
    return is_number_of or not _COUNT_WORDS.isdisjoint(words)


def names_an_exposure(name: str) -> bool:
    words = _words(name)
    is_time_at_risk = words[-2:] in (["person", "years"], ["at", "risk"])
    return is_time_at_risk or not _EXPOSURE_WORDS.isdisjoint(words)


def names_a_rating(name: str) -> bool:
    """Say whether a column is named as a rating or a class would be."""
    return not _RATING_WORDS.isdisjoint(_words(name))


def names_a_subject(name: str) -> bool:
    """Say whether a column is named as the identifier of a person or a thing would be."""
    words = _words(name)
    return not (_IDENTIFIER_WORDS | _SUBJECT_WORDS).isdisjoint(words[:1] + words[-1:])


def names_an_index(name: str) -> bool:
    """Say whether a column that runs 1, 2, 3 is named as a numbering or a ranking would be."""
    words = _words(name)
    if not words or _INDEX_NAME.fullmatch(name):
        return True
    return words[-1] in _INDEX_WORDS or not {"rank", "ranking"}.isdisjoint(words)


@lru_cache(maxsize=100_000)  # It is asked of every column in every batch.
def names_a_label(name: str) -> bool:
    """Say whether a column is named as a code or an identifier would be."""
    words = _words(name)
    if words in (["index"], ["idx"], ["unnamed"], ["no"], ["index", "level"]):
        return name != "NO"  # That is nitric oxide.
    is_code = not _CODE_WORDS.isdisjoint(words[-1:]) and words[-2:] != ["of", "code"]
    return is_code or not _IDENTIFIER_WORDS.isdisjoint(words[:1] + words[-1:])
