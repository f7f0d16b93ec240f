"""One set of embeddings, in every format that it may be kept in."""

import gzip
import io
import json
import struct
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.io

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
    "folder": npy_folder,
    "keyed npz": lambda: npz(**KEYED),
    "spare axis": lambda: npz(emb=X[:, None], name=NAMES),
    "json records": lambda: save("v.json", json.dumps(RECORDS)),
    "json envelope": lambda: save("v.json", json.dumps({"model": "m", "data": RECORDS})),
    "keyed json": lambda: save("v.json", json.dumps(LISTS)),
    "keyed records": lambda: save("v.json", json.dumps({k: {"v": v} for k, v in LISTS.items()})),
    "json arrays": lambda: save("v.json", json.dumps({"emb": X.tolist(), "name": NAMES})),
    "jsonl": lambda: save("v.jsonl", json_lines(RECORDS)),
    "json strings": lambda: save(
        "v.jsonl", json_lines({"key": k, "vec": list(map(str, v))} for k, v in LISTS.items())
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
    "scalars in a cell": lambda: in_cells(lambda x: f'"{list(x)}"'),
    "hdf5": lambda: hdf5({"emb": X, "name": [name.encode() for name in NAMES]}),
    "keyed hdf5": lambda: hdf5(KEYED),
    "matlab 7.3": matlab_73,
    "safetensors": safetensors,
    "arrow tensors": tensor_parquet,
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
    arrays = {"huge": np.zeros((2000, 2000)), "X": X}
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
    assert "over 100 times" in refusal(save("v.csv.gz", gzip.compress(bytes(1 << 20)) * 40))
    assert "cannot be read as a .json file" in refusal(save("v.json", "[" * 1_000_000))
    scattered = json_lines({"a": 1, str(at): 1} for at in range(1000))
    assert "leave nearly all of them out" in refusal(save("v.jsonl", scattered))
    with pytest.importorskip("h5py").File("v.h5", "w") as file:
        file.create_dataset("features", (10**9, 512), "f4", chunks=(1, 512))
    assert "over 100 times" in refusal("v.h5")


# Damage to the other formats meets their own libraries' parsers, not ours.
OURS = [name for name in FORMATS if any(word in name for word in ("ark", "json", "cell", "scp"))]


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
