# The library, pvcore::pvcore. Static unless BUILD_SHARED_LIBS is on.

# No version: Eigen's package accepts only its own major one, and both 3.4 and 5 will do.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
endif()
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cpp/src/*/*.cpp)
add_library(pvcore ${sources})
add_library(pvcore::pvcore ALIAS pvcore)
set_target_properties(pvcore PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VISIBILITY_INLINES_HIDDEN ON
  WINDOWS_EXPORT_ALL_SYMBOLS ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# A folder is one translation unit. Eigen's templates are then instantiated a dozen times and not a
# hundred, which halves the build. <windows.h> and the system BLAS's flag stay with their own files.
set_target_properties(pvcore PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  if(NOT source MATCHES "/([a-z_]+_windows|blas)[.]cpp$")
    string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" folder ${source})
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${folder})
  endif()
endforeach()
# GCC takes the files that such a unit includes for headers.
target_compile_options(pvcore PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_compile_features(pvcore PUBLIC cxx_std_17)
target_include_directories(pvcore
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
  PRIVATE cpp/src)
target_link_libraries(pvcore PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads)

# Eigen gets a namespace of its own. Otherwise the linker would merge our templates with those of
# an application built with other -m flags, which assume another alignment.
target_compile_definitions(pvcore PRIVATE Eigen=pvcore_eigen EIGEN_DONT_PARALLELIZE)
if(NOT MSVC)
  # These let loops with sqrt and comparisons vectorise. Unlike -ffast-math they change no value.
  target_compile_options(pvcore PRIVATE -fopenmp-simd -fno-math-errno -fno-trapping-math)
endif()
# Clang leaves some `omp simd` loops scalar, such as those that find a maximum, and warns of each.
target_compile_options(pvcore PRIVATE $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
target_precompile_headers(pvcore PRIVATE
  <Eigen/Core> <algorithm> <atomic> <functional> <map> <memory> <mutex> <numeric> <optional>
  <random> <sstream> <variant> <vector>)
pvcore_warnings(pvcore)
pvcore_msvc_options(pvcore)
pvcore_dispatch(pvcore)

set(PVCORE_DEPENDENCIES "find_dependency(Threads)")
if(PVCORE_OPENMP)
  find_package(OpenMP 4.0 COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(pvcore PRIVATE OpenMP::OpenMP_CXX)
    string(APPEND PVCORE_DEPENDENCIES "\n  find_dependency(OpenMP COMPONENTS CXX)")
  endif()
endif()
# Python hands the core SciPy's BLAS instead.
if(PVCORE_SYSTEM_BLAS AND NOT PVCORE_PYTHON)
  include(${CMAKE_CURRENT_LIST_DIR}/system_blas.cmake)
  pvcore_system_blas(pvcore)
endif()
