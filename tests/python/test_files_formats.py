"""One set of embeddings, in every format that it may be kept in."""

import gzip
import io
import json
import re
import struct
import tracemalloc
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from pvcore.files import FileError, read_arrays, read_pairs, read_samples, read_scores

X = np.random.default_rng(0).integers(-99, 99, size=(6, 8)).astype(np.float32) / 16 + 1 / 32
NAMES = ["ann-1", "ann-2", "bo-1", "bo-2", "zoë-1", "zoë-2"]
PEOPLE = [name[:-2] for name in NAMES]
KEYED = dict(zip(NAMES, X, strict=True))
RECORDS = [
    {"image": name, "identity": name[:-2], "box": [1, 2, 3, 4], "score": 0.9, "vec": x.tolist()}
    for name, x in KEYED.items()
]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def refusal(path, **options):
    with pytest.raises(FileError) as caught:
        read_samples(path, **options)
    return str(caught.value)


def ark(header=b"FV \x04\x08\0\0\0", dtype="<f4"):
    return b"".join(
        name.encode() + b" \0B" + header + x.astype(dtype).tobytes() for name, x in KEYED.items()
    )


def scp(archive):
    offsets = {name: ark().index(name.encode()) + len(name.encode()) + 1 for name in NAMES}
    return "".join(f"{name} {archive}:{offset}\n" for name, offset in offsets.items())


def text_ark(opening="[ "):
    return "".join(f"{name}  {opening}{' '.join(map(str, x))} ]\n" for name, x in KEYED.items())


def in_cells(spell, delimiter=","):
    rows = "".join(f"{name}{delimiter}{spell(x)}{delimiter}0.5\n" for name, x in KEYED.items())
    return save("v.csv", f"image{delimiter}vector{delimiter}blur\n{rows}")


def npz(**arrays):
    np.savez("v.npz", **arrays)
    return "v.npz"


def npy_folder():
    Path("v").mkdir()
    for name, x in KEYED.items():
        np.save(f"v/{name}.npy", x[None])
    save("v/._ann-1.npy", "left by macOS")
    return "v"


def hdf5(arrays):
    with pytest.importorskip("h5py").File("v.h5", "w") as file:
        file.update(arrays)
    return "v.h5"


def matlab_73():
    with pytest.importorskip("h5py").File("v.mat", "w", userblock_size=512) as file:

        def add(name, array, kind):
            file[name] = array.T
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
            return file[name]

        add("X", X, "single")
        letters = [np.frombuffer(name.encode("utf-16-le"), "<u2")[None] for name in NAMES]
        cells = [[add(f"#refs#/{at}", row, "char").ref] for at, row in enumerate(letters)]
        add("name", np.array(cells, pytest.importorskip("h5py").ref_dtype), "cell")
        add("who", np.zeros((6, 1), np.uint32), "string").attrs["MATLAB_object_decode"] = 3
    with open("v.mat", "r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")
    return "v.mat"


def safetensors():
    pytest.importorskip("safetensors.numpy").save_file(KEYED, "v.safetensors")
    return "v.safetensors"


def tensor_parquet():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    vectors = arrow.FixedShapeTensorArray.from_numpy_ndarray(X)
    parquet.write_table(arrow.table({"file": NAMES, "vec": vectors}), "v.parquet")
    return "v.parquet"


def parquet(name, **columns):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    table = pytest.importorskip("pyarrow").table(columns)
    pytest.importorskip("pyarrow.parquet").write_table(table, name)
    return name


def parquet_parts():
    for number, (name, x) in enumerate(KEYED.items(), 7):
        parquet(f"v/part.{number}.parquet", file=[name], vec=[x])
    parquet("v/_temporary/part.0.parquet", file=["half-done"], vec=[X[0]])
    return "v"


def spark_vectors():
    dense = [{"type": 1, "size": None, "indices": None, "values": x} for x in X.tolist()]
    dense[1] = {"type": 0, "size": 8, "indices": [*range(8)][::-1], "values": X[1, ::-1].tolist()}
    return parquet("v.parquet", file=NAMES, features=dense)


def scp_of_files():
    for name, x in KEYED.items():
        save(f"vectors/{name}", b"\0BFV \x04\x08\0\0\0" + x.tobytes())
    return save("v.scp", "".join(f"{name} vectors/{name}\n" for name in NAMES))


def scp_with_ranges():
    wider = np.hstack([X[:, :2], X, X[:, :1]])
    save("all.ark", b"all \0BFM \x04\x06\0\0\0\x04\x0b\0\0\0" + wider.tobytes())
    rows = (f"{name} all.ark:4[{at}:{at},2:9]\n" for at, name in enumerate(NAMES))
    return save("v.scp", "".join(rows))


def matlab(**options):
    scipy.io.savemat("v.mat", {"X": X, "name": NAMES}, **options)
    return "v.mat"


def json_lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


LISTS = {name: x.tolist() for name, x in KEYED.items()}
FORMATS = {
    "ark": lambda: save("v.ark", ark()),
    "ark of doubles": lambda: save("v.ark", ark(b"DV \x04\x08\0\0\0", "<f8")),
    "ark of matrices": lambda: save("v.ark", ark(b"FM \x04\x01\0\0\0\x04\x08\0\0\0")),
    "ark.gz": lambda: save("v.ark.gz", gzip.compress(ark())),
    "text ark": lambda: save("v.ark", text_ark()),
    "text ark of matrices": lambda: save("v.ark", text_ark("[\r\n  ")),
    "text ark as .txt": lambda: save("v.txt", text_ark()),
    "scp": lambda: save("v.scp", scp(save("a b/v.ark", ark()))),
    "scp that was moved": lambda: save("v.scp", scp("gone/" + save("v.ark", ark()))),
    "scp without offsets": scp_of_files,
    "scp with ranges": scp_with_ranges,
    "Kaldi's prefix for archives": lambda: "ark,s,cs:" + save("vectors", ark()),
    "Kaldi's prefix for scripts": lambda: "scp:" + save("list.txt", scp(save("v.ark", ark()))),
    "folder": npy_folder,
    "keyed npz": lambda: npz(**KEYED),
    "spare axis": lambda: npz(emb=X[:, None], name=NAMES),
    "json records": lambda: save("v.json", json.dumps(RECORDS)),
    "json envelope": lambda: save("v.json", json.dumps({"model": "m", "data": RECORDS})),
    "keyed json": lambda: save("v.json", json.dumps(LISTS)),
    "keyed records": lambda: save("v.json", json.dumps({k: {"v": v} for k, v in LISTS.items()})),
    "json arrays": lambda: save("v.json", json.dumps({"emb": X.tolist(), "name": NAMES})),
    "fenced json": lambda: save("v.json", f"```json\n{json.dumps(RECORDS)}\n```"),
    "keyed json strings": lambda: save(
        "v.json", json.dumps({k: list(map(str, v)) for k, v in LISTS.items()})
    ),
    "split json": lambda: save(
        "v.json", json.dumps({"columns": ["v"], "index": NAMES, "data": X[:, None].tolist()})
    ),
    "jsonl": lambda: save("v.jsonl", json_lines(RECORDS)),
    "json strings": lambda: save(
        "v.jsonl", json_lines({"key": k, "vec": list(map(str, v))} for k, v in LISTS.items())
    ),
    "json from a Float32Array": lambda: save(
        "v.jsonl", json_lines(r | {"vec": dict(enumerate(r["vec"]))} for r in RECORDS)
    ),
    "keyed jsonl": lambda: save("v.jsonl", json_lines({k: v} for k, v in LISTS.items())),
    "jsonl.gz": lambda: save("v.jsonl.gz", gzip.compress(json_lines(RECORDS).encode())),
    "list in a cell": lambda: in_cells(lambda x: f'"{x.tolist()}"'),
    "list between tabs": lambda: in_cells(lambda x: x.tolist(), "\t"),
    "commas between tabs": lambda: in_cells(lambda x: ",".join(map(str, x)), "\t"),
    "spaces in a cell": lambda: in_cells(lambda x: " ".join(map(str, x))),
    "decimal commas": lambda: in_cells(lambda x: " ".join(map(str, x)).replace(".", ","), ";"),
    "printed on lines": lambda: in_cells(lambda x: f'"{np.array2string(x, max_line_width=20)}"'),
    "repr in a cell": lambda: in_cells(lambda x: f'"{x[None]!r}"'),
    "padded repr": lambda: in_cells(lambda x: f'"array([{" , ".join(map(str, x))}],\n dtype=f4)"'),
    "scalars in a cell": lambda: in_cells(lambda x: f'"{list(x)}"'),
    "hdf5": lambda: hdf5({"emb": X, "name": [name.encode() for name in NAMES]}),
    "keyed hdf5": lambda: hdf5(KEYED),
    "matlab 4": lambda: matlab(format="4"),
    "matlab 5": matlab,
    "matlab 7": lambda: matlab(do_compression=True),
    "matlab 7.3": matlab_73,
    "safetensors": safetensors,
    "arrow tensors": tensor_parquet,
    "parquet with pictures": lambda: parquet(
        "v.parquet", jpeg=[b"\xff\xd8%d" % at * 200 for at in range(6)], key=NAMES, vec=list(X)
    ),
    "parquet in parts": parquet_parts,
    "spark": spark_vectors,
}


@pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)
def test_every_format_gives_the_same_samples(write):
    path = write()
    samples = read_samples(path, identity_from="(.*)-")
    np.testing.assert_array_equal(samples.features, X)
    assert samples.names.tolist() == NAMES and samples.identities.tolist() == PEOPLE
    for_model = read_samples(path, columns=[f"f{at}" for at in range(8)])
    np.testing.assert_array_equal(for_model.features, X)


def test_a_kaldi_folder_brings_its_speakers():
    save("data/xvector.scp", scp(save("data/xvector.1.ark", ark())))
    save("data/spk_xvector.scp", "")
    save("data/utt2spk", "".join(f"{name} {name[:-2]}\n" for name in NAMES[::-1]))
    assert read_samples("data").identities.tolist() == PEOPLE
    Path("data/utt2spk").unlink()
    save("data/spk2utt", "".join(f"{who} {who}-2 {who}-1\n" for who in PEOPLE[::-2]))
    assert read_samples("data").identities.tolist() == PEOPLE


@pytest.mark.parametrize("archive", ["xvector.ark", "xvector.1.ark"])
def test_the_speakers_means_are_not_the_samples(archive):
    save(f"data/{archive}", ark())
    save("data/spk_xvector.scp", f"ann {save('data/spk_xvector.ark', 'ann [ 1 2 ]')}:4")
    np.testing.assert_array_equal(read_samples("data").features, X)
    save(f"data/i{archive[1:]}", ark())
    assert f"could be 'i{archive[1:]}' or '{archive}'" in refusal("data")


@pytest.mark.parametrize("mark", ",;|")
def test_kaldis_keys_hold_any_mark(mark):
    path = save("v.ark", "".join(f"u{mark}{at} [ {at} 1 ]\n" for at in range(3)))
    speakers = "".join(f"u{mark}{at} s{mark}{at // 2}\n" for at in (2, 0, 1))
    for who in save("utt2spk", speakers), "ark:" + save("who", speakers):
        samples = read_samples(path, identity_file=who)
        assert samples.identities.tolist() == [f"s{mark}0", f"s{mark}0", f"s{mark}1"]
    trials = save("trials", f"u{mark}0 u{mark}1 target\nu{mark}0 u{mark}2 nontarget\n")
    assert read_pairs(trials, samples).index.tolist() == [[0, 1], [0, 2]]
    scores = save("scores", f"u{mark}0 u{mark}2 0.25\nu{mark}0 u{mark}1 0.5\n")
    assert read_scores(scores, trials)[0].tolist() == [0.5, 0.25]


@pytest.mark.parametrize("kind", ["virtual", "external", "soft link", "external link"])
def test_hdf5_that_keeps_its_values_elsewhere_is_refused(kind):
    h5py = pytest.importorskip("h5py")
    Path(hdf5({"emb": X})).rename("source.h5")
    with h5py.File("v.h5", "w") as file:
        file["more/boxes"] = X[:, :4]
        if kind == "virtual":
            layout = h5py.VirtualLayout(X.shape, X.dtype)
            layout[:] = h5py.VirtualSource("source.h5", "emb", X.shape)
            file.create_virtual_dataset("emb", layout)
        elif kind == "external":
            file.create_dataset("emb", data=X, external=save("raw", b""))
        else:
            is_soft = kind == "soft link"
            file["emb"] = (
                h5py.SoftLink("/gone") if is_soft else h5py.ExternalLink("source.h5", "emb")
            )
    assert "could be 'emb' or 'more/boxes'" in refusal("v.h5")
    assert "copy its values into this file" in refusal("v.h5", array="emb")
    np.testing.assert_array_equal(read_samples("v.h5", array="/more/boxes").features, X[:, :4])


def test_labels_by_row_need_an_order():
    vectors, who = {str(at): np.full(4, at + 0.5) for at in range(12)}, list("abcdefghijkl")
    options = {"identity_file": save("who.txt", "\n".join(who))}
    samples = read_samples(hdf5(vectors), **options)
    assert samples.features[:, 0].tolist() == [at + 0.5 for at in range(12)]
    assert samples.identities.tolist() == who
    Path("v").mkdir()
    for name, x in vectors.items():
        np.save(f"v/{name}", x)
    unordered = hdf5(dict(zip("zyxwvutsrqpo", vectors.values(), strict=True)))
    for path in "v", unordered:
        assert "in the order of writing or of their names" in refusal(path, **options)


def test_a_folder_of_parts_brings_its_partitions():
    parquet("v/identity=007/part-0.parquet", vec=list(X[:2]))
    parquet("v/identity=Ann%20Lee/part-0.parquet", vec=list(X[2:]))
    assert read_samples("v").identities.tolist() == ["007"] * 2 + ["Ann Lee"] * 4


def test_a_record_with_several_vectors_gives_a_sample_for_each():
    people, vectors = ["ann", "bo", "cy"], [X[:2].tolist(), X[2:3].tolist(), X[3:].tolist()]
    marks = [[[1.5, 2.5]] * 5] * 3
    records = [
        {"who": p, "marks": marks[0], "faces": v} for p, v in zip(people, vectors, strict=True)
    ]
    table = parquet("v.parquet", who=people, marks=marks, faces=vectors)
    for path, array in (
        (save("v.json", json.dumps(records)), None),
        ("v.json", "faces"),
        (table, None),
    ):
        samples = read_samples(path, identity="who", array=array)
        np.testing.assert_array_equal(samples.features, X)
        assert samples.identities.tolist() == ["ann"] * 2 + ["bo"] + ["cy"] * 3


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_matlabs_own_files_read_as_in_scipy():
    folder = Path(scipy.io.matlab.__file__).parent / "tests" / "data"
    kinds = ("matrix", "3dmatrix", "minus", "sparse", "stringarray", "unicode")
    paths = [path for kind in kinds for path in folder.glob(f"test{kind}_[67]*.mat")]
    if not paths:
        pytest.skip("this SciPy comes without its test files")
    for path in paths:
        name = path.name.partition("_")[0]
        expected = scipy.io.loadmat(path)[name]
        expected = expected.toarray() if scipy.sparse.issparse(expected) else expected
        np.testing.assert_array_equal(read_arrays(path, [name])[name], expected)


def test_bfloat16():
    pytest.importorskip("safetensors")
    head = json.dumps({"x": {"dtype": "BF16", "shape": [6, 8], "data_offsets": [0, 96]}}).encode()
    halves = (X.view(np.uint32) >> 16).astype("<u2").tobytes()
    path = save("v.safetensors", struct.pack("<Q", len(head)) + head + halves)
    np.testing.assert_array_equal(read_samples(path).features, X)


def test_a_matrix_for_each_person():
    path = npz(ann=X[:2], bo=X[2:])
    assert "'*' for all" in refusal(path)
    samples = read_samples(path, array="*", identity_from="folder")
    assert samples.identities.tolist() == ["ann"] * 2 + ["bo"] * 4
    assert "'two' has shape (2, 8)" in refusal(npz(two=X[:2], **KEYED))
    assert "'odd' has 3 values" in refusal(npz(**KEYED, odd=X[0, :3]))


def test_samples_in_columns():
    scipy.io.savemat("v.mat", {"X": X.T})
    samples = read_samples("v.mat", identity_file=save("who.txt", "\n".join(PEOPLE)))
    np.testing.assert_array_equal(samples.features, X)
    assert "each column is read as a sample" in samples.notes[0]
    np.savetxt("one.txt", X[0])
    np.testing.assert_array_equal(read_samples("one.txt", n_features=8).features, X[:1])


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_only_the_wanted_array_is_loaded(suffix):
    arrays = {"huge": np.zeros((500, 2000)), "X": X}
    np.savez("v.npz", **arrays)
    scipy.io.savemat("v.mat", arrays)
    tracemalloc.start()
    try:
        np.testing.assert_array_equal(read_samples(f"v{suffix}", array="X").features, X)
        assert list(read_arrays(f"v{suffix}", ["x", "absent"])) == ["x"]
        assert tracemalloc.get_traced_memory()[1] < arrays["huge"].nbytes
    finally:
        tracemalloc.stop()


def test_matlab_strings_are_named_as_the_cause():
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    plain, inner = io.BytesIO(), io.BytesIO()
    scipy.io.savemat(plain, {"X": X})
    scipy.io.savemat(inner, {"a": np.zeros((6, 1), np.uint32)})
    opaque = element(6, struct.pack("<II", 17, 0))
    opaque += b"".join(element(1, text) for text in (b"who", b"MCOS", b"string"))
    path = save("old.mat", plain.getvalue() + element(14, opaque + inner.getvalue()[128:]))
    np.testing.assert_array_equal(read_samples(path).features, X)
    assert "'who' is a MATLAB string array" in refusal(path, identity="who")
    assert "'who' is a MATLAB string array" in refusal(matlab_73(), identity="who")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("v.xlsx", b"PK\x03\x04", "a spreadsheet; save it as CSV"),
        ("v.dat", b"\x80\x04\x95", "a pickle"),
        ("v.pt", b"PK\x03\x04", "torch.load"),
        ("door", b"\x89PVCORE\n", "a pvcore model or gallery"),
        ("v.csv", gzip.compress(b"1,2"), "end its name in .gz"),
        ("v.bin", ark(), "end its name in .ark"),
        ("v.txt", json.dumps(LISTS), "is JSON; end its name in .json"),
        ("v.txt", json.dumps(X.tolist()), "is JSON; end its name in .json"),
        ("v.ark", "a" * 5000 + " [ 1 2 ]", "the limit of 4,096 bytes"),
        ("v.json", "[" * 500 + "1" + "]" * 500, "over 32 deep"),
        ("v.ark", ark()[:-1], "cut short within 'zoë-2'"),
        ("v.ark", ark() * 2, "the key 'ann-1' more than once"),
        ("v.ark", b"a \0BFV \x04\xff\xff\xff\xff", "cut short"),
        ("v.ark", b"a \0BCM ", "compressed"),
        ("v.ark", "a [\n 1 2\n 3 4 ]", "'a' has shape (2, 2)"),
        ("v.scp", "a touch ran |", "row 1: holds a command, which is never run"),
        ("v.scp", "a gone.ark:2", "'gone.ark', which is neither there"),
        ("v.scp", "a gone/v.scp:9", "another archive"),
        ("v.json", '{"a": [1, 2], "a": [3, 4]}', "the key 'a' more than once"),
        ("v.json", '{"a": 1}\n{"a": 2}', "row 2: is not valid JSON"),
        ("v.json", '{"x": {"0": 0.5, "1": 1.5}, "y": {"0": 2.5, "1": 1.5}}', "orient='records'"),
        ("v.json", '{"a": [1, 2], "b": [3, null], "c": [5, 6]}', "'b' is object"),
        ("v.jsonl", "[\n[1, 2]\n]", "end its name in .json"),
        ("v.json", "[[1, 2], [3]]", "different lengths"),
        ("v.jsonl", '{"v": [1, 2]}\n\n{"v": null}', "row 3: column 'v' holds no vector"),
        ("v.csv", "v\n[1 2 3]\n[1 2]", "row 3: column 'v' has 2 values, but 3 in row 2"),
        ("v.csv", "a,v\n0.5,[0.1 0.2 ... 0.3]", "cut to '...'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(name, content, cause):
    assert cause in refusal(save(name, content))


def test_limits():
    assert "over 150,000 columns" in refusal(save("v.csv", "0.5," * 1_000_000))
    assert "over 32 deep" in refusal(save("v.json", "[" * 1_000_000))
    scattered = json_lines({"a": 1, str(at): 1} for at in range(2000))
    assert "leave nearly all of them out" in refusal(save("v.jsonl", scattered))


def packed_npz(method=zipfile.ZIP_DEFLATED):
    header = io.BytesIO()
    layout = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 512)}
    np.lib.format.write_array_header_1_0(header, layout)
    with zipfile.ZipFile("v.npz", "w", method) as archive:
        archive.writestr("features.npy", header.getvalue() + bytes(1 << 20))
    return "v.npz"


def empty_hdf5():
    with pytest.importorskip("h5py").File("v.h5", "w") as file:
        for at in range(60):
            file.create_dataset(f"p{at}", (8000, 512), "f4")
    return "v.h5"


def sparse_mat():
    scipy.io.savemat("v.mat", {"X": scipy.sparse.csc_matrix((10**8, 2))})
    return "v.mat"


def many_lists():
    lists = pytest.importorskip("pyarrow").FixedSizeListArray.from_arrays(np.zeros(800_000), 2)
    return parquet("v.parquet", x=lists)


def repeated_text():
    arrow = pytest.importorskip("pyarrow")
    text = arrow.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 100_000])
    table = arrow.table({"remark": text, "x": np.zeros(20_000)})
    pytest.importorskip("pyarrow.parquet").write_table(table, "v.parquet", store_schema=False)
    return "v.parquet"


OVERSIZED = {
    "npz": packed_npz,
    "bzip2": lambda: packed_npz(zipfile.ZIP_BZIP2),
    "gzip": lambda: save("v.csv.gz", gzip.compress(b"0\n" * (1 << 19)) * 40),
    "hdf5": empty_hdf5,
    "sparse": sparse_mat,
    "parquet": lambda: parquet("v.parquet", x=np.zeros(2_000_000, np.int8)),
    "parquet lists": many_lists,
    "parquet text": repeated_text,
    "spark": lambda: parquet(
        "v.parquet", x=[{"type": 0, "size": 10**9, "indices": [0], "values": [0.5]}]
    ),
    "long name": lambda: save("v.csv", "name,x\n" + "a,0.5\n" * 5000 + "b" * 130_000 + ",0.5"),
}


@pytest.mark.parametrize("write", OVERSIZED.values(), ids=OVERSIZED)
def test_small_files_that_unpack_hugely_are_refused_unread(write):
    path = write()
    tracemalloc.start()
    try:
        assert "unpack to" in refusal(path, array="*" if path == "v.h5" else None)
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


# Damage to the other formats meets their own libraries' parsers, not ours.
OURS = [name for name in FORMATS if re.search("^ark| ark|json|cell|scp|matlab [57]$", name)]


@pytest.mark.parametrize("name", OURS)
def test_damage_ends_in_a_message(name):
    path, rng = Path(FORMATS[name]()), np.random.default_rng(0)
    whole, samples = path.read_bytes(), read_samples(path)
    for _ in range(40):
        start, other = rng.integers(len(whole), size=2)
        filling = [b"", rng.bytes(1), whole[other : other + 9]][rng.integers(3)]
        path.write_bytes(whole[:start] + filling + whole[start + rng.choice([0, 1, 5, 9999]) :])
        for read in read_samples, read_scores, lambda path: read_pairs(path, samples):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("error")
                    read(path)
            except FileError as error:
                assert "\n" not in str(error)
