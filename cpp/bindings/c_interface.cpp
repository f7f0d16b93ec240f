// This reference makes the linker keep the C interface in the extension. There ctypes can call it,
// on the same build and BLAS as Python's classes.
#include "pvcore/pvcore.h"

namespace pvcore::bindings {
const char* (*kept_c_interface)() = &pvcore_version;
}
