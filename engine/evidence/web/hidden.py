"""Drop what a browser would not show, since that is where pages plant instructions."""

import re
from collections.abc import Iterator
from typing import Any

_ZERO = re.compile(r"(0+(\.0\d*)?|\.0\d*)([a-z]*|%)|[01]?(\.\d+)?p[xt]")
_OFF_SCREEN = re.compile(r"-\d{3,}(\.\d+)?[a-z]+")
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*[.#][\w-]+")
_BLOCKS = ("div", "p", "li", "section", "article", "table")


def drop_hidden(tree: Any) -> None:
    """Remove hidden elements from an lxml tree. Linked style sheets are not fetched."""
    from lxml.etree import strip_elements

    rules: dict[str, dict[str, str]] = {}
    for sheet in tree.xpath("//style[not(@media) or @media='all' or @media='screen']"):
        for selector, declarations in _simple_rules(sheet.text or ""):
            rules.setdefault(selector, {}).update(declarations)
    unseen = tree.xpath("//script | //style | //template | //noscript | //body//*[@hidden]")
    for element in tree.xpath("//body//*[@style or @class or @id]"):
        names = [f".{name}" for name in element.get("class", "").split()]
        names.append(f"#{element.get('id', '')}")
        style: dict[str, str] = {}
        for name in names:
            style |= rules.get(name, {}) | rules.get(element.tag + name, {})
        style |= _declarations(element.get("style", ""))
        if style and _hides(style, element):
            unseen.append(element)
    for element in unseen:
        element.tag = "unseen"
    strip_elements(tree, "unseen", with_tail=False)  # one by one would take quadratic time


def _simple_rules(sheet: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Rules for one class or id. Those inside `@media` hold only on some screens."""
    pieces = re.split(r"([{}])", re.sub(r"(?s)/\*.*?(\*/|\Z)", "", sheet))
    opened: list[str] = []
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            opened.append(text.rpartition(";")[2])
        elif opened:
            selectors = opened.pop()
            if not opened:
                declarations = _declarations(text)
                for selector in map(str.strip, selectors.split(",")):
                    if _SIMPLE_SELECTOR.fullmatch(selector):
                        yield selector, declarations


def _declarations(style: str) -> dict[str, str]:
    pairs = (part.partition(":") for part in style.lower().replace("!important", "").split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs if value}


def _hides(style: dict[str, str], element: Any) -> bool:
    def zero(name: str) -> bool:
        return name in style and bool(_ZERO.fullmatch(style[name]))

    if (
        style.get("display") == "none"
        or style.get("visibility") in ("hidden", "collapse")
        or zero("opacity")
        or any(
            _OFF_SCREEN.fullmatch(style.get(side, "")) for side in ("left", "top", "text-indent")
        )
        or (style.get("overflow") == "hidden" and any(map(zero, ("height", "width", "max-height"))))
    ):
        return True
    background = style.get("background-color") or style.get("background")
    unreadable = zero("font-size") or style.get("color", "") in ("transparent", background)
    # Layouts set these on a container and undo them on the blocks inside it.
    return unreadable and next(element.iterdescendants(*_BLOCKS), None) is None
