"""Finds the engine's messages in its source, as templates with `{}` for their values."""

import ast
import re
from functools import cache
from itertools import product

from tests.conftest import ROOT

FOLDERS = ("engine", "prompts", "storage", "tui_app")
SAYS = re.compile(r"\w*Error|Stop|_?[Ff]ault|_?log|_?tell|degrade|optional|in_lane")
VALUE = "{}"


def said():
    """What is raised or logged, with where."""
    return {
        template: f"{path}:{call.lineno}"
        for path, tree in _modules().items()
        for scope in [tree, *(n for n in ast.walk(tree) if isinstance(n, ast.stmt) and _is_def(n))]
        for call in _own_nodes(scope)
        if isinstance(call, ast.Call) and SAYS.fullmatch(name := _name(call.func))
        for argument in (call.args[-1:] if name.endswith("ault") else call.args[:1])
        for template in _forms(argument, _assigned(tree) | _assigned(scope))
        if re.search(r"[A-Za-z]{2}", template)
    } | counted_nouns()


def counted_nouns():
    return {
        f"# {call.args[1].value}": f"{path}:{call.lineno}"
        for path, tree in _modules().items()
        for call in ast.walk(tree)
        if isinstance(call, ast.Call) and _name(call.func) == "counted" and len(call.args) == 2
        if isinstance(call.args[1], ast.Constant)
    }


def written():
    """Every text in the source, however it reaches the screen."""
    return {
        template
        for tree in _modules().values()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp)
        for template in _forms(node, {})
    }


@cache
def _modules():
    paths = [path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*.py"))]
    return {
        path.relative_to(ROOT): ast.parse(path.read_bytes())
        for path in paths
        if not path.is_relative_to(ROOT / "tui_app" / "app")
    }


def _is_def(node):
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)


def _own_nodes(scope):
    for child in ast.iter_child_nodes(scope):
        if not _is_def(child):
            yield child
            yield from _own_nodes(child)


@cache
def _assigned(scope):
    values = {}
    for node in _own_nodes(scope):
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            values.setdefault(node.targets[0].id, []).append(node.value)
    return values


def _name(function):
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _forms(node, names):
    """Each text that an expression can give. A variable that holds words is spelled out."""

    def joined(parts):
        every = product(*(_forms(part, names) for part in parts))
        return [re.sub(r"(\{\})+", VALUE, "".join(pieces)) for pieces in every]

    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=parts):
            return joined(parts)
        case ast.FormattedValue(value=value, conversion=-1, format_spec=None):
            return _forms(value, names)
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return joined([left, right])
        case ast.BinOp(op=ast.Mult(), left=ast.Constant(value=str()) | ast.JoinedStr() as text):
            return [*_forms(text, names), ""]
        case ast.IfExp(body=one, orelse=other):
            return [*_forms(one, names), *_forms(other, names)]
        case ast.BoolOp(values=choices):
            return [form for choice in choices for form in _forms(choice, names)]
        case ast.Name(id=name) if name in names:
            others = {key: value for key, value in names.items() if key != name}
            return [form for value in names[name] for form in _forms(value, others)]
    return [VALUE]
