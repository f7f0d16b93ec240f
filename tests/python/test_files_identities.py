"""Identities from a second file."""

import json

import numpy as np
import pytest

from pvcore.files import FileError, read_samples

NAMES = ["a1", "a2", "b1", "b2", "c1", "c2"]
PEOPLE = ["ann", "ann", "bo", "bo", "cy", "cy"]


@pytest.fixture
def read(tmp_path):
    np.savez(tmp_path / "named.npz", features=np.eye(6, 3), name=NAMES)
    np.save(tmp_path / "bare.npy", np.eye(6, 3))

    def read(features, text, file="who.txt", **options):
        (tmp_path / file).write_text(text, encoding="utf-8")
        return read_samples(tmp_path / features, identity_file=tmp_path / file, **options)

    return read


def lines(form, order=range(6)):
    return "".join(form.format(name=NAMES[at], who=PEOPLE[at], at=at) + "\n" for at in order)


def shuffled(form):
    return lines(form, [3, 5, 0, 2, 1, 4])


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("utt2spk", shuffled("{name} {who}")),
        ("who.txt", shuffled("{who}\t{name}") + "di\td1\n"),
        ("spk2utt", "cy c1 c2\nann a2 a1\nbo b1 b2\n"),
        ("speakers", "cy c1 c2\nann a2 a1\nbo b1 b2\n"),
        ("who.csv", "name,identity\n" + shuffled("{name},{who}")),
        ("who.csv", "clip,who\n" + shuffled("wav/{name}.wav,{who}")),
        ("who.csv", ",0\n" + shuffled("{name},{who}")),
        ("who.csv", "Spring study\n\n,take,Identity,cam\n" + shuffled("{at},{name},{who},1")),
        ("who.json", json.dumps(dict(zip(NAMES[::-1], PEOPLE[::-1], strict=True)))),
    ],
)
def test_named_samples_are_joined_by_name(read, file, text):
    samples = read("named.npz", text, file)
    assert samples.identities.tolist() == PEOPLE and samples.names.tolist() == NAMES


def test_arrays_are_joined_by_name(read, tmp_path):
    np.savez(tmp_path / "who.npz", identity=PEOPLE[::-1], name=NAMES[::-1])
    samples = read_samples(tmp_path / "named.npz", identity_file=tmp_path / "who.npz")
    assert samples.identities.tolist() == PEOPLE


def test_names_are_found_in_an_array_of_any_name(read, tmp_path):
    np.savez(tmp_path / "clips.npz", emb=np.eye(6, 3), utts=NAMES)
    assert read("clips.npz", shuffled("{name} {who}")).identities.tolist() == PEOPLE
    np.savez(tmp_path / "two.npz", q=np.eye(6, 3), g=np.eye(6, 3), g_names=NAMES)
    assert read_samples(tmp_path / "two.npz", array="q").names is None


@pytest.mark.parametrize("features", ["numbered.csv", "numbered.npz"])
def test_a_column_of_numbers_in_both_files_joins_them(read, tmp_path, features):
    (tmp_path / "numbered.csv").write_text("id,f0,f1\n" + lines("1{at},0.5,{at}.5"))
    np.savez(tmp_path / "numbered.npz", features=np.eye(6, 3), id=range(10, 16))
    samples = read(features, "ID,who\n" + shuffled("1{at},{who}"))
    assert samples.identities.tolist() == PEOPLE and "is joined by 'id'" in str(samples.notes)


@pytest.mark.parametrize("other", ["o'neil jr", "O\u2019Neil Jr", "O'Neil  Jr", "O'Neil_Jr."])
def test_identities_that_look_alike_are_noted(read, other):
    samples = read("bare.npy", "\n".join(["O'Neil Jr", other, *PEOPLE[2:]]))
    assert len(set(samples.identities)) == 4 and "look alike" in samples.notes[0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (lines("{name} {who}"), {}),
        (lines("{name} {who}"), {"identity": "2"}),
        (lines("{who},pics/{name}.jpg"), {}),
        (lines("{who},pics/{name}.jpg"), {"identity": "1"}),
        ("0\n" + lines("{who}"), {}),
        (",0\n" + lines("{at},{who}"), {}),
        ("who\n" + lines("{who}"), {}),
        ("Spring study\n\nlabel\n" + lines("{who}"), {}),
        ("```\n" + lines("{who}") + "```\n", {}),
        ("remarks,label\n" + lines("fine,{who}"), {}),
        ("identity,site\n" + lines("{who},north"), {}),
    ],
)
def test_unnamed_samples_are_joined_by_row(read, text, options):
    assert read("bare.npy", text, **options).identities.tolist() == PEOPLE


def test_a_name_of_two_words_is_one_identity(read):
    family = [f"{first} Lee" for first in ("Ann", "Bo", "Cam")] + ["Di Wu", "Ed Wu", "Flo Wu"]
    assert read("bare.npy", "\n".join(family)).identities.tolist() == family


def test_a_join_by_row_is_noted_if_the_samples_have_names(read):
    assert "matched row by row" in read("named.npz", lines("{who}")).notes[0]


@pytest.mark.parametrize(
    ("features", "text", "cause"),
    [
        ("named.npz", lines("{name} {who}", range(5)), "no row for the sample 'c2'"),
        ("named.npz", "name,identity\n" + lines("x{name},{who}"), "no row for the sample 'a1'"),
        ("named.npz", lines("{name} {who}") + "a1 bo\n", "row 7: gives the sample 'a1' a second"),
        ("named.npz", shuffled("{name}"), "no identity beside each"),
        ("bare.npy", lines("{name} {who} north"), "say which holds the identities"),
        ("bare.npy", "\n".join("abcdefg"), "7 identities for 6 samples"),
    ],
)
def test_doubts_are_refused(read, features, text, cause):
    with pytest.raises(FileError, match=cause):
        read(features, text)
