"""Every public name is in the API reference, and its docstring describes its parameters."""

import inspect
import re
from pathlib import Path

import pytest

import pvcore

ROOT = Path(__file__).parents[1]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (pvcore.pv, pvcore.transport, pvcore.learn, pvcore.report)
    for name in module.__all__
} | {
    "pvcore.save": pvcore.save,
    "pvcore.load": pvcore.load,
    "pvcore.files.read_table": pvcore.files.read_table,
}


def calls(name, thing):
    yield name, thing
    for member, method in inspect.getmembers(thing, inspect.isroutine):
        own = (getattr(method, "__module__", "") or "").startswith("pvcore")
        if inspect.isclass(thing) and own and not member.startswith("_"):
            yield f"{name}.{member}", method


def undescribed(call):
    text = inspect.getdoc(call) or ""
    # A result is made by pvcore, so its docstring describes attributes in place of parameters.
    if not text or (inspect.isclass(call) and "Parameters\n" not in text):
        return [] if text else ["no docstring"]
    entries = re.findall(r"^([\w*, ]+?)(?: :.*)?\n    \S", text, re.MULTILINE)
    described = {"self", *re.findall(r"\w+", " ".join(entries))}
    return [name for name in inspect.signature(call).parameters if name not in described]


@pytest.mark.parametrize("name", PUBLIC)
def test_every_parameter_is_described(name):
    lacking = {path: undescribed(call) for path, call in calls(name, PUBLIC[name])}
    assert not {path: names for path, names in lacking.items() if names}


def test_the_reference_lists_every_public_name():
    pages = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs/api").iterdir())
    assert not set(PUBLIC) - set(re.findall(r"^::: (\S+)", pages, re.MULTILINE))
