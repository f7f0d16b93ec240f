"""Users' files in and out. Bad input raises a one-line ValueError, and nothing is unpickled."""

from .pairs import PairList, read_pair_list, read_pairs
from .samples import Samples, read_samples
from .writers import check_feature_path, write_csv, write_features, write_json

__all__ = [
    "PairList",
    "Samples",
    "check_feature_path",
    "read_pair_list",
    "read_pairs",
    "read_samples",
    "write_csv",
    "write_features",
    "write_json",
]
