"""The manual's commands run on generated files, and print what their pages show."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from commands import run

FOLDER = Path(__file__).parents[2] / "docs"
STEP = re.compile(r"^\$ pvcore ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
FRACTION = re.compile(r"-?\d+\.\d+")


@pytest.fixture
def follow(tmp_path, monkeypatch):
    pytest.importorskip("pvcore.images")
    monkeypatch.chdir(tmp_path)

    def follow(page, files):
        """What each command printed. It has the page's words, though its figures may differ."""
        runpy.run_path(str(FOLDER / "make_files.py"))[files](Path())
        outputs = []
        for line, shown in STEP.findall((FOLDER / page).read_text(encoding="utf-8")):
            outputs.append(run("", *shlex.split(line.replace("\\\n", ""))))
            assert "warning" not in run.err
            if shown != "...\n":
                words = (FRACTION.sub("#", text).split() for text in (run.err + outputs[-1], shown))
                assert next(words) == next(words), line
        return outputs

    return follow


def figures(output, metric):
    (line,) = (line for line in output.splitlines() if line.startswith(f"{metric} "))
    return list(map(float, FRACTION.findall(line)))


def test_door(follow):
    *_, last = follow("door.md", "door")
    assert [line.split()[1] for line in last.splitlines()[1:]] == ["ann", "-", "di", "-"]


def test_speakers(follow):
    _, beside, _, from_file = follow("pairs.md", "speakers")
    model, cosine = figures(beside, "eer")
    assert model < cosine / 2
    assert figures(from_file, "eer") == [model]


def test_reidentification(follow):
    _, reranked, _ = follow("reidentification.md", "pedestrians")
    model, cosine = figures(reranked, "mean_ap")
    assert cosine < model
    assert len(Path("matches.csv").read_bytes().splitlines()) == 1 + 60 * 8
    assert Path("matches.png").read_bytes().startswith(b"\x89PNG")
