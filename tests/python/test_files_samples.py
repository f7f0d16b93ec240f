import base64
import pickle
import sys

import numpy as np
import pytest
import scipy.io

from pvcore.files import read_samples

CLEAN = "image,person,f0,f1\na.jpg,007,0.25,-1.5\nb.jpg,7,0.75,2\nc.jpg,Zoë,0.001,4.5\n"
FEATURES = [[0.25, -1.5], [0.75, 2.0], [0.001, 4.5]]
PEOPLE = ["007", "7", "Zoë"]


@pytest.fixture
def save(tmp_path):
    def save(text, name="samples.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def with_column(*cells):
    lines = CLEAN.splitlines()
    return "".join(f"{cell},{line}\n" for cell, line in zip(cells, lines, strict=True))


def refusal(path, **options):
    with pytest.raises(ValueError) as caught:
        read_samples(path, **options)
    message = str(caught.value)
    assert str(path.parent) in message and "\n" not in message
    return message


AS_SAVED = {
    "clean": CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace(",jpg", ".jpg"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "numpy.savetxt": "# " + CLEAN.replace(",", " "),
    "padded": CLEAN.replace(",", " , "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Gate study; spring,,,\nExported,2024\n\n" + CLEAN,
    "upper case": CLEAN.replace("image,person", "IMAGE,Person"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "decomposed accent": CLEAN.replace("ë", "e\u0308"),
    "unnamed index": with_column("", 4, 9, 2),
    "index saved twice": with_column("Unnamed: 0", 4, 9, 2),
    "row counter": with_column("Zeile", 1, 2, 3),
    "camera": with_column("Camera_ID", 1, 2, 1),
    "Markdown's fence": f"```csv\n{CLEAN}```\n",
    "a hint for Excel": "sep=,\n" + CLEAN,
    "two files joined": CLEAN.replace("c.jpg", "\ufeffimage,person,f0,f1\nc.jpg"),
    "remarks": with_column("remark", "blurred", "", ""),
}


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_tables_as_people_save_them(save, text):
    samples = read_samples(save(text), identity="person")
    assert samples.features.tolist() == FEATURES
    assert samples.columns == ("f0", "f1")
    assert samples.identities.tolist() == PEOPLE
    assert samples.names.tolist() == ["a.jpg", "b.jpg", "c.jpg"]
    assert samples.cameras is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("title\n\n" + CLEAN.replace("0.75", "oops"), "row 5: column 'f0' holds 'oops'"),
        (CLEAN.replace("0.75", "1_0"), "row 3: column 'f0' holds '1_0'"),
        (CLEAN.replace("0.75", "inf"), "row 3: column 'f0' holds 'inf'"),
        (CLEAN.replace(",2\n", "\n"), "row 3: column 'f1' is empty"),
        (CLEAN.replace(",2\n", ",2,5\n"), "row 3: has 5 cells, but the header has 4"),
        (CLEAN.replace(",7,", ",,"), "row 3: column 'person' is empty"),
        (CLEAN.replace(",7,", ",1.23457E+11,"), "row 3: column 'person' holds '1.23457E+11'"),
        (CLEAN.replace("b.jpg", '"b.jpg'), "row 3: has a misplaced or unclosed quote"),
        (CLEAN.replace("f1", "f0"), "2 columns named 'f0'"),
        (CLEAN.replace("person", "who"), "no column 'person'; it has 'image', 'who'"),
        (with_column("f2", "", "", ""), "row 2: column 'f2' is empty"),
        (with_column("share", "1%", "2%", "5%"), "row 2: column 'share' holds '1%'"),
        (with_column("t", *["tensor(0.5)"] * 3), "row 2: column 't' holds 'tensor(0.5)'"),
        (with_column("", 0.5, 0.1, 0.2), "column 1 has numbers but no name"),
        (with_column("Kamera", 1, 2, 1), "column 'Kamera' holds only whole numbers"),
        ("person;x\na;1,5\nb;2,5\nc;1.234\n", "row 4: column 'x' holds '1.234'"),
        ("person;x\na;1,234\nb;12\n", "decimals or thousands"),
        ("person,x\n", "no rows"),
        ("\n", "is empty"),
    ],
)
def test_bad_tables_name_the_cause(save, text, expected):
    assert expected in refusal(save(text), identity="person")


def test_long_tables_keep_their_order_and_row_numbers(save):
    text = "x,y\n" + "".join(f"{row}.5,-{row}.25\n" for row in range(100))
    expected = [[row + 0.5, -row - 0.25] for row in range(100)]
    assert read_samples(save(text)).features.tolist() == expected
    assert "row 102: column 'y' is empty" in refusal(save(text + "1.5\n"))


@pytest.mark.parametrize("n_rows", [2, 70])
def test_a_repeated_header_of_numbers_is_no_sample(save, n_rows):
    text = "identity,0,1,2\n" + "ann,0.5,1.5,2.5\n" * n_rows
    assert read_samples(save(text * 2)).features.tolist() == [[0.5, 1.5, 2.5]] * 2 * n_rows


def test_a_missing_column_is_named_in_a_table_without_numbers(save):
    assert "no column 'x'" in refusal(save("sample\na\nb\n"), name="sample", columns=["x"])


def test_options_settle_doubts(save):
    path = save(with_column("age", 30, 41, 30))
    assert read_samples(path, identity="person", ignore=["AGE"]).columns == ("f0", "f1")
    assert read_samples(path, identity="person", keep=["age"]).columns == ("age", "f0", "f1")
    assert read_samples(save("x;y\n1,234;2\n"), decimal=",").features.tolist() == [[1.234, 2]]


def test_a_column_set_aside_is_noted(save):
    samples = read_samples(save(with_column("cam", 1, 2, 1)), identity="person")
    assert samples.notes == (
        "column 'cam' is not used as a feature: it labels the samples",
        "'007' and '7' look alike, but count as two people",
    )


def test_labels_saved_as_floats(save):
    path = save(with_column("cam", "1.0", "2.000e+00", "1"))
    assert read_samples(path, identity="person", camera="cam").cameras.tolist() == ["1", "2", "1"]


def test_model_columns_are_matched_by_name(save):
    samples = read_samples(save(with_column("extra", 0.5, "?", 1)), columns=["F1", "F0"])
    assert samples.features.tolist() == [row[::-1] for row in FEATURES]
    assert samples.columns == ("F1", "F0")
    assert "no column 'f2', 'f3'" in refusal(save(CLEAN), columns=["f0", "f2", "f3"])


def test_tables_without_column_names(save):
    path = save("0.25,-1.5\n0.75,2\n0.001,4.5\n")
    assert read_samples(path).columns is None
    assert read_samples(path, columns=["x", "y"]).features.tolist() == FEATURES
    assert "the model needs 3" in refusal(path, columns=["x", "y", "z"])
    assert read_samples(save("7,0.5\n7,1.5\n"), identity="1").identities.tolist() == ["7", "7"]
    assert read_samples(save(",0,1\n0,0.5,1.5\n")).features.tolist() == [[0.5, 1.5]]
    assert "row 1: column 2 holds 'x'" in refusal(save("0.5,x\n0.1,0.2\n0.3,0.4\n"))
    assert "row 1: has 1 cells" in refusal(save("0.5\n0.1,0.2\n0.3,0.4\n"))
    assert "column 1 holds only whole" in refusal(save("0,0.5\n1,0.1\n2,0.3\n"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_refused(save, encoding):
    assert "UTF-8" in refusal(save(CLEAN, encoding=encoding))


@pytest.mark.parametrize("suffix", [".csv", ".npy", ".npz", ".mat", ".parquet"])
def test_missing_and_damaged_files(save, tmp_path, suffix):
    refusal(tmp_path / f"absent{suffix}")
    refusal(save("PK\x03\x04\0 cut short", f"damaged{suffix}"))


def test_npz(tmp_path):
    path = tmp_path / "samples.npz"
    np.savez(path, features=np.float32(FEATURES), identity=[5, 5, 6], camera=[0, 1, 0])
    samples = read_samples(path)
    assert samples.features.dtype == np.float32
    assert samples.identities.tolist() == ["5", "5", "6"]
    assert samples.cameras.tolist() == ["0", "1", "0"]
    np.savez(path, sift=FEATURES, lbp=np.ones((3, 4)))
    assert "'sift' or 'lbp'" in refusal(path)
    assert read_samples(path, array="sift").features.tolist() == FEATURES
    np.savez(path, features=[[1.0], [np.nan]])
    assert "row 2: features[1, 0] is nan" in refusal(path)


def test_npy_with_a_second_file(save, tmp_path):
    path = tmp_path / "features.npy"
    np.save(path, FEATURES)
    np.save(tmp_path / "people.npy", PEOPLE)
    for second, options in [
        (tmp_path / "people.npy", {}),
        (save("007\n7\nZoë\n", "bare.txt"), {}),
        (save("person\n007\n7\nZoë\n", "headed.txt"), {}),
        (save(CLEAN), {"identity": "person"}),
    ]:
        assert read_samples(path, identity_file=second, **options).identities.tolist() == PEOPLE
    assert "2 identities for 3" in refusal(path, identity_file=save("Ann Lee\nBo Li\n"))


def test_mat_with_samples_as_columns(tmp_path):
    path = tmp_path / "samples.mat"
    people = np.array(PEOPLE, dtype=object)
    scipy.io.savemat(path, {"X": np.transpose(FEATURES), "who": people, "cam": [1.0, 2.0, 1.0]})
    samples = read_samples(path, identity="who", camera="cam")
    assert samples.features.tolist() == FEATURES
    assert samples.identities.tolist() == PEOPLE
    assert samples.cameras.tolist() == ["1", "2", "1"]


def test_nothing_is_unpickled(tmp_path):
    objects = np.array(PEOPLE, dtype=object)
    np.save(tmp_path / "objects.npy", objects)
    np.savez(tmp_path / "objects.npz", features=FEATURES, identity=objects)
    (tmp_path / "pickle.npy").write_bytes(pickle.dumps(FEATURES))
    for name in ("objects.npy", "objects.npz", "pickle.npy"):
        assert "never unpickled" in refusal(tmp_path / name)


def test_parquet_with_a_column_of_vectors(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    path = tmp_path / "samples.parquet"
    stored = {"person": PEOPLE, "embedding": FEATURES, "__index_level_0__": [4, 9, 2]}
    parquet.write_table(arrow.table(stored), path)
    samples = read_samples(path, identity="person")
    assert samples.features.tolist() == FEATURES
    assert samples.identities.tolist() == PEOPLE
    parquet.write_table(arrow.table({"x": [0.5, None]}), path)
    assert "row 2: column 'x'" in refusal(path)


def test_parquet_without_pyarrow(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install pyarrow" in refusal(save("PAR1", "samples.parquet"))


@pytest.mark.parametrize("row", ["all,Total,1.001,5", "Average,,0.33,1.67", "Total,,1.00,5.00"])
def test_totals_are_no_sample(save, row):
    samples = read_samples(save(f"{CLEAN}{row}\n"), identity="person")
    assert samples.features.tolist() == FEATURES and samples.identities.tolist() == PEOPLE
    assert "row 5" in samples.notes[0]


def test_totals_in_any_language_are_known_by_their_sums(save):
    rows = "".join(f"p{n},{n}.5,{n * n}.25\n" for n in range(6))
    assert len(read_samples(save(f"person,f0,f1\n{rows}Gesamt,18,56.5\n"), identity="person")) == 6


def test_a_person_may_be_called_sum(save):
    assert len(read_samples(save(f"{CLEAN}d.jpg,Sum,0.5,-2\n"), identity="person")) == 4


def test_measurements_beside_an_embedding_are_set_aside(save):
    header = ",".join(["det_score", "x1", "x2", *map(str, range(8))])
    path = save(header + "\n" + "0.9,10.5,20.5," + ",".join(["0.25"] * 8) + "\n")
    samples = read_samples(path, columns=None, keep=["x1"])
    assert samples.columns == ("x1", *map(str, range(8)))
    assert "'det_score' is not used" in samples.notes[0] and "'x2'" in samples.notes[1]


VECTORS = np.random.default_rng(0).normal(size=(3, 8)).astype(np.float32)


@pytest.mark.parametrize("header", ["embedding", "data"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda x: base64.b64encode(x.tobytes()).decode(),
        lambda x: x.tobytes().hex(),
        lambda x: str({"face": {"values": [*x.tolist()] * 3}}),
    ],
)
def test_unread_vectors_do_not_give_way_to_measurements(save, header, spell):
    rows = "".join(f'p{at},"{spell(x)}",0.9{at},1{at}.5\n' for at, x in enumerate(VECTORS))
    path = save(f"identity,{header},det_score,x\n{rows}")
    assert f"column '{header}' seems to hold the vectors" in refusal(path)
    assert read_samples(path, ignore=[header]).columns == ("det_score", "x")


def test_a_checksum_beside_the_features_is_no_vector(save):
    path = save(with_column("sha", *(digit * 63 + "a" for digit in "bcd")))
    assert read_samples(path, identity="person").features.tolist() == FEATURES


@pytest.mark.parametrize(
    ("header", "start"), [("name,encoding", ""), ("name,values", ""), ("name,blur,emb", "0.5,")]
)
@pytest.mark.parametrize("repeats", [1, 30])
def test_the_last_heading_covers_the_rest(save, header, start, repeats):
    X = np.tile(VECTORS, (repeats, 1)).tolist()
    rows = "".join(f"{at}.jpg,{start}{','.join(map(str, x))}\n" for at, x in enumerate(X))
    for options in {}, {"name": "name"}:
        samples = read_samples(save(f"{header}\n{rows}"), **options)
        assert samples.features.tolist() == X and samples.names[2] == "2.jpg"


@pytest.mark.parametrize(
    "text", ["name,x,y\na,1,5,2,5\nb,3,5,4,5\n", "name,emb,blur\n" + "a,.1,.2,.3,.4,.5,.6\n" * 2]
)
def test_other_surplus_cells_are_refused(save, text):
    assert "but the header has 3" in refusal(save(text))


@pytest.mark.parametrize("dialect", [",.", ";,", "\t.", " ."])
@pytest.mark.parametrize("last", ["007", '"0,7"', ' "007"'])
@pytest.mark.parametrize("arrow_from", [0, np.inf])
def test_long_tables_read_as_short_ones_do(save, monkeypatch, arrow_from, dialect, last):
    monkeypatch.setattr("pvcore.files._regular_rows._ARROW_FROM_CHARACTERS", arrow_from)
    delimiter, mark = dialect
    rows = [["id1", "f0", "f1"], *([f"{row:03d}", f"{row}.5", "-1e-3"] for row in range(99))]
    text = "\n\n".join(map(delimiter.join, [*rows, [last, "2", "3.25"]])).replace(".", mark)
    samples = read_samples(save(text), identity="id1")
    assert samples.features.tolist() == [[row + 0.5, -1e-3] for row in range(99)] + [[2, 3.25]]
    assert samples.identities[[7, -1]].tolist() == ["007", last.strip(' "')]
    assert "row 201: column 'f1' holds 'inf'" in refusal(save(text[:-4] + "inf"), identity="id1")
    other = text[:-4] + ('"3,25"' if mark == "." else "3.25")
    assert "row 201: column 'f1' holds '3" in refusal(save(other), identity="id1")
