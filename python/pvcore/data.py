"""Labelled data in either form, for code that must serve both, such as a learner of your own."""

from ._data.intake import check_data
from ._data.labelled import LabelledData, PairData, SampleData

__all__ = ["LabelledData", "PairData", "SampleData", "check_data"]
