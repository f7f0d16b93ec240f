#pragma once

#include "casters.hpp"

namespace pvcore::bindings {

void bind_files(py::module_& module);

}  // namespace pvcore::bindings
