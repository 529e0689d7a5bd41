from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from prompts import loader

NAME = "research/plan"


def test_an_override_may_spell_out_a_fragment_that_the_template_includes():
    name, fragment = "research/audit", "research/_evidence"
    text = loader.shipped(name).replace(f'{{% include "{fragment}" %}}', loader.shipped(fragment))
    loader.save_override(name, text)
    assert loader.source(name) == text != loader.shipped(name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{% include "research/nowhere" %}', "no prompt research/nowhere"),
        ('{% include "panel/_member" %}', "Unknown variable: me"),
        ("{{ " + "(" * 500 + "1" + ")" * 500 + " }}", "nested too deeply"),
        ("{{ question | nonsense }}", "Line 1"),
    ],
    ids=["no fragment", "another's fragment", "deep", "no filter"],
)
def test_a_broken_template_is_refused_on_saving(text, cause):
    with pytest.raises(loader.PromptError, match=cause):
        loader.save_override(NAME, text)
    assert loader.source(NAME) == loader.shipped(NAME)


@pytest.mark.parametrize("saved", [b"{{ 1 / 0 }}", b"\xff\xfe", b'{% include "research/plan" %}'])
def test_an_override_broken_by_hand_is_named(saved):
    path = loader.override_path(NAME)
    path.parent.mkdir(parents=True)
    path.write_bytes(saved)
    with pytest.raises(loader.PromptError, match="research/plan is broken"):
        loader.render(NAME, {})


PIECES = ["{{", "}}", "{%", "%}", "include ", "for x in ", "endfor", "if ", "x", "'", "|", "0", "/"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map(" ".join))
def test_any_text_is_rendered_or_refused(text):
    with suppress(loader.PromptError):
        values = dict.fromkeys(loader.variables(text), "a value")
        assert isinstance(loader.render(NAME, values, text=text), str)
