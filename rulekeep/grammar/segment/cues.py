"""The words that mark pasted material and sentence ends, read from cues.toml."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Cues:
    """The entries of cues.toml, which explains each one, compiled for all languages at once."""

    tags: re.Pattern[str]
    abbreviations: frozenset[str]
    final_abbreviations: frozenset[str]
    before_ordinal: re.Pattern[str]
    dangling: frozenset[str]
    announces_list: re.Pattern[str]
    introduces_text: re.Pattern[str]
    introduces_output: re.Pattern[str]
    adopts: re.Pattern[str]
    header: re.Pattern[str]
    greeting: re.Pattern[str]
    sign_off: re.Pattern[str]
    resumes: re.Pattern[str]
    comments: re.Pattern[str]
    starts_sentence: re.Pattern[str]
    machine_start: re.Pattern[str]
    machine_inside: re.Pattern[str]
    small_words: frozenset[str]


@cache
def cues() -> Cues:
    """Load the cues on first use."""
    data = tomllib.loads(files(__package__).joinpath("cues.toml").read_text(encoding="utf-8"))

    def phrases(name: str, end: str = r"(?![a-zäöüß])") -> re.Pattern[str]:
        return re.compile(rf"(?<![a-zäöüß])(?:{'|'.join(data[name])}){end}", re.IGNORECASE)

    return Cues(
        tags=re.compile("|".join(data["tags"]), re.IGNORECASE),
        abbreviations=frozenset(data["abbreviations"].split()),
        final_abbreviations=frozenset(data["final_abbreviations"].split()),
        before_ordinal=phrases("before_ordinal", end=r"\s*$"),
        dangling=frozenset(data["dangling"].split()),
        announces_list=phrases("announces_list"),
        introduces_text=phrases("introduces_text", end=r"[\s*_)]*$"),
        introduces_output=phrases("introduces_output", end=r"[\s*_)]*$"),
        adopts=phrases("adopts"),
        header=phrases("header", end=""),
        greeting=phrases("greeting", end=r"(?: [\w.'-]+){0,4} ?[,!:]?\s*$"),
        sign_off=phrases("sign_off", end=r"(?:[,.!]? (?-i:[A-Z])[\w.]*){0,2}[,.!]?\s*$"),
        resumes=phrases("resumes"),
        comments=phrases("comments"),
        starts_sentence=phrases("starts_sentence", end=r"(?=[ ,])"),
        machine_start=re.compile("|".join(data["machine_start"])),
        machine_inside=re.compile("|".join(data["machine_inside"])),
        small_words=frozenset(data["small_words"].split()),
    )
