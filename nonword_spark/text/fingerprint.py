"""A short name for the tokeniser's behaviour."""

from xxhash import xxh3_64_hexdigest

from nonword_spark.text.settings import TextSettings


def fingerprint(settings: TextSettings) -> str:
    return xxh3_64_hexdigest(settings.model_dump_json(exclude={"languages"}).encode())
