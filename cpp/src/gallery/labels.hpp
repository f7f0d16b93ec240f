// What a gallery's labels may be.
#pragma once

#include <string_view>

#include "pvcore/gallery.hpp"

namespace pvcore {

/// As std::to_string would write it, but of any size. So one integer has one label.
bool spells_integer(std::string_view label);

/// The type of a gallery's labels once these have joined them. Throws if they do not fit.
LabelType joined_type(LabelType present, const std::vector<std::string>& labels,
                      std::optional<LabelType> stated);

}  // namespace pvcore
