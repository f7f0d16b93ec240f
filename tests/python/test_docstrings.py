"""The reference is made from the docstrings of the public names, so their examples must run."""

import doctest
import importlib
import inspect
from contextlib import suppress

import pytest

MODULES = ("metrics", "model_selection", "files", "plot", "images", "data", "dask", "experiments")


def public_names():
    """Each function, class, method and property once, without those of scikit-learn."""
    found = {}
    for path in "pvcore", *(f"pvcore.{name}" for name in (*MODULES, "reference")):
        with suppress(ImportError):  # It needs an extra.
            module = importlib.import_module(path)
            for name in module.__all__:
                if callable(member := getattr(module, name)):
                    found.setdefault(member, f"{path}.{name}")
    for cls, path in list(found.items()):
        for name, member in inspect.getmembers(cls) if inspect.isclass(cls) else ():
            origin = getattr(getattr(member, "fget", member), "__module__", None) or ""
            if origin.startswith("pvcore") and not name.startswith("_"):
                found.setdefault(inspect.unwrap(member), f"{path}.{name}")
    return {name: member for member, name in found.items()}


PUBLIC = public_names()


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in (PUBLIC[name].__doc__ or "")])
def test_example_runs_as_it_stands(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    assert not doctest.DocTestRunner().run(example).failed
