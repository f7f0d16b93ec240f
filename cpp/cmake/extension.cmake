# pvcore._core, with the library linked into it.

file(GLOB sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
# The bindings hold no numerics, so they are compiled for size, which is also much quicker.
pybind11_add_module(_core NO_EXTRAS OPT_SIZE ${sources})
target_link_libraries(_core PRIVATE pvcore::pvcore)
target_precompile_headers(_core PRIVATE
  <pybind11/pybind11.h> <pybind11/numpy.h> <pybind11/stl.h> <filesystem>)
pvcore_warnings(_core)
set_target_properties(pvcore PROPERTIES CXX_VISIBILITY_PRESET hidden)
install(TARGETS _core LIBRARY DESTINATION pvcore)
