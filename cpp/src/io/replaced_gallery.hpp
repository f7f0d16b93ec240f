// Whether a gallery may take the place of a stored one that it was not loaded from.
#pragma once

#include "pvcore/gallery.hpp"

namespace pvcore {

/// The people of `stored` whose enrolments would be lost with it. There are none if it is an
/// earlier state of `fresh`, as a backup is, or if `fresh` has as many samples of each of its
/// people, as when a program builds its gallery anew. Neither may change meanwhile.
std::vector<std::string> people_lost(const Gallery& stored, const Gallery& fresh);

}  // namespace pvcore
