"""The manual as a site: `sphinx-build -W docs build/site`, with Doxygen and all extras."""

import re
import subprocess
import textwrap
from pathlib import Path

import sklearn  # noqa: F401  Gives the estimators their bases, before they are described.

import pvcore
from pvcore._cli.entry import help_of_commands

project = "pvcore"
copyright = "The pvcore authors"
release = pvcore.__version__

extensions = [
    "breathe",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
]
html_theme = "furo"
html_title = project
default_role = "code"
myst_heading_anchors = 4
smartquotes = False  # They would turn the -- of an option into a dash.

templates_path = ["_templates"]
exclude_patterns = ["_templates"]
autosummary_ignore_module_all = False  # A page for each name in `__all__`.
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator,tuple,BaseException",
}
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give types and shapes in plainer words.
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False
napoleon_use_rtype = False

breathe_default_project = project
breathe_default_members = ("members", "undoc-members")


def _run_doxygen(app):
    """Describe the C++ headers as XML, beside Sphinx's other intermediate files."""
    output = Path(app.doctreedir) / "doxygen"
    output.mkdir(parents=True, exist_ok=True)
    settings = f"""
        INPUT = ../cpp/include/pvcore
        INPUT_FILTER = "sed /namespace.pvcore/d"  # Or every page would declare it again.
        SHOW_HEADERFILE = NO
        OUTPUT_DIRECTORY = "{output}"
        GENERATE_XML = YES
        GENERATE_HTML = NO
        GENERATE_LATEX = NO
        EXTRACT_ALL = YES
        EXCLUDE_SYMBOLS = detail
        QUIET = YES
        WARN_AS_ERROR = FAIL_ON_WARNINGS
    """
    subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=app.srcdir, check=True)
    app.config.breathe_projects[project] = str(output / "xml")


def _write_header_pages(app):
    """A page for each header, which starts with the comment that the header starts with."""
    folder = Path(app.srcdir) / "reference/generated/cpp"
    folder.mkdir(parents=True, exist_ok=True)
    for header in (Path(app.srcdir).parent / "cpp/include/pvcore").glob("*.hpp"):
        opening = header.read_text(encoding="utf-8").partition("\n#")[0] + "\n"
        summary = _as_text(re.sub(r"(?m)^// ?", "", opening))
        title = f"{header.name}\n{'=' * len(header.name)}"
        page = f"{title}\n\n{summary}\n.. doxygenfile:: {header.name}\n"
        (folder / f"{header.stem}.rst").write_text(page, encoding="utf-8")


def _write_command_page(app):
    """Every command's --help, on one page."""
    page = "Command reference\n=================\n"
    for name, text in help_of_commands().items():
        block = textwrap.indent(text, "   ")
        page += f"\n{name}\n{'-' * len(name)}\n\n.. code-block:: text\n\n{block}"
    (Path(app.srcdir) / "reference/generated/commands.rst").write_text(page, encoding="utf-8")


def _as_text(text):
    """Outside backquotes, |x| and rank_ are no markup."""
    return re.sub(r"(`+[^`]*`+|\\.)|\||_\b", lambda found: found[1] or f"\\{found[0]}", text)


def _skip_others_methods(app, what, name, member, skip, options):
    """Those that scikit-learn adds to every estimator are in its own manual."""
    origin = getattr(member, "__module__", None) or ""
    return True if origin.startswith("sklearn") else None


def _keep_formulas_as_text(app, what, name, member, options, lines):
    for at, line in enumerate(lines):
        if line.lstrip().startswith(">>>"):
            break
        lines[at] = _as_text(line)


def setup(app):
    app.connect("autodoc-skip-member", _skip_others_methods)
    app.connect("autodoc-process-docstring", _keep_formulas_as_text, priority=600)
    app.connect("builder-inited", _run_doxygen)
    app.connect("builder-inited", _write_header_pages)
    app.connect("builder-inited", _write_command_page)
