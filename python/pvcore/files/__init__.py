"""Read embeddings, trial lists and scores from the files that they are kept in.

A file that could be read in two ways raises `FileError`, and nothing is ever unpickled.
"""

# Those that `__all__` leaves out serve the commands, and may change.
from .._base.writing import SaveConflict
from .._base.writing import check_not_a_gallery as check_not_a_gallery
from ._errors import FileError
from ._formats import is_pvcore_file as is_pvcore_file
from ._formats import read_arrays as read_arrays
from ._identities import labels_from_names
from ._pairs import PairList, read_pairs
from ._samples import Samples, read_samples
from ._scores import read_scores
from ._writers import check_feature_path as check_feature_path
from ._writers import locked, write_features
from ._writers import staged as staged
from ._writers import write_csv as write_csv
from ._writers import write_json as write_json
from ._writers import write_scores as write_scores

__all__ = ["FileError", "PairList", "Samples", "SaveConflict", "labels_from_names", "locked"]
__all__ += ["read_pairs", "read_samples", "read_scores", "write_features"]
