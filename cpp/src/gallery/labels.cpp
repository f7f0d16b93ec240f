#include "gallery/labels.hpp"

#include "base/checks.hpp"

namespace pvcore {

bool spells_integer(std::string_view label) {
  const std::size_t first = label.rfind('-', 0) == 0;
  return label == "0" || (first < label.size() && label[first] != '0' &&
                          label.find_first_not_of("0123456789", first) == std::string::npos);
}

LabelType joined_type(LabelType present, const std::vector<std::string>& labels,
                      std::optional<LabelType> stated) {
  if (labels.empty()) return present;
  const bool undecided = present == LabelType::kUndecided;
  const LabelType type = stated.value_or(undecided ? LabelType::kStrings : present);
  require(type != LabelType::kUndecided, "labels must be either integers or strings");
  const bool integers = type == LabelType::kIntegers;
  require(undecided || type == present, "labels are ", integers ? "integers" : "strings",
          ", but the gallery's labels are ", integers ? "strings" : "integers");
  for (const std::string& label : labels) {
    require(!integers || spells_integer(label), "the gallery's labels are integers, but '", label,
            "' is not one");
  }
  return type;
}

}  // namespace pvcore
