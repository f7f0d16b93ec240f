// What would mislead in labelled data: copies of a sample, and a label that marks junk.
#pragma once

#include <string>

#include "pvcore/dataset.hpp"

namespace pvcore {

/// Of samples with identities. Listed pairs give only `n_same`.
struct LabelFindings {
  Index n_repeats = 0;  ///< The samples that equal an earlier one of their person.
  Index n_same = 0;
  /// The same pairs of a label that supplies most of them, but does not look like one person.
  Index n_junk_pairs = 0;
  Index junk_row = 0;  ///< A sample of that label, if there is one.
};
LabelFindings label_findings(const Dataset& data);

/// The findings in words, with this name for the label of `junk_row`. Empty if all is well.
std::vector<std::string> label_warnings(const LabelFindings& found, const std::string& junk_label);

/// The data without the same pairs that are one sample twice, which show no error rate. Throws if
/// there are no others.
Dataset without_repeats(const Dataset& data);

}  // namespace pvcore
