"""The engine's log lines and errors in the interface's language.

They are stored in English, so that a run reads the same to scripts and the language can be
switched at any time. `messages.zh.po` holds each one's template, with `{}` for its values.
In a translation `{0}` is a value as it stands, and `{0!t}` one that is itself a message.
"""

import re
from functools import cache, lru_cache
from string import Formatter
from typing import NamedTuple

from tui_app.app.words import _, catalogue, language

_LONGEST = 2_000  # characters; anything longer is a traceback or somebody's text
_COUNTED = re.compile(r"(?:no|([\d,]+)) ([a-z -]+?)s?")  # as `engine.runtime.text.counted` writes
_JOINT = re.compile(r"(?<=\.) |: |; ")


class _Template(NamedTuple):
    words: list[str]  # the fixed text before, between and after the values
    translation: str

    def values_in(self, text: str) -> list[str] | None:
        first, *between, last = self.words
        if not (text.startswith(first) and text[len(first) :].endswith(last)):
            return None
        values, rest = [], text[len(first) : len(text) - len(last)]
        for words in between:
            value, found, rest = rest.partition(words)
            if not found:
                return None
            values.append(value)
        return [*values, rest]


class _Translator(Formatter):
    def __init__(self, name: str) -> None:
        self._known = catalogue(name)
        self._templates = [
            _Template(english.split("{}"), translation)
            for english, translation in self._known.items()
            if "{}" in english
        ]

    def convert_field(self, value: str, conversion: str | None) -> str:
        return self.translate(_(value)) if conversion == "t" else value

    def translate(self, text: str) -> str:
        if text in self._known:
            return self._known[text]
        if (count := _COUNTED.fullmatch(text)) and (noun := self._known.get(f"# {count[2]}")):
            return noun.replace("#", count[1] or "0")
        fits = [(one, values) for one in self._templates if (values := one.values_in(text))]
        if fits:
            template, values = min(fits, key=_outermost)
            return self.format(template.translation, *values)
        if joint := _JOINT.search(text):
            before, after = text[: joint.start()], text[joint.end() :]
            return self.translate(before) + joint[0] + self.translate(after)
        return text


def _outermost(fit: tuple[_Template, list[str]]) -> tuple[int, int]:
    """A message that wraps another has its own words first. Then the one that explains most."""
    template, values = fit
    return 0 if template.words[0] else len(values[0]), sum(map(len, values))


def translated(text: str, domain: str = "messages") -> str:
    """`text` in the interface's language if the engine wrote it, and otherwise as it is."""
    if language() == "en" or len(text) > _LONGEST:
        return text
    return _translated(text, f"{domain}.{language()}")


@lru_cache(maxsize=1_000)
def _translated(text: str, name: str) -> str:
    return _translator(name).translate(text)


_translator = cache(_Translator)
