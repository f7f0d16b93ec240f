# The gallery's tests of threads, under ThreadSanitizer. That takes a build of its own, which is kept
# short: only the sources that a gallery needs, unoptimised, in four translation units. The linker
# drops what else they refer to. OpenMP is left out, because the sanitizer cannot see its barriers.
cmake_minimum_required(VERSION 3.21)
project(pvcore_races LANGUAGES CXX)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)
find_package(doctest REQUIRED)

set(src ${PROJECT_SOURCE_DIR}/../../cpp/src)
file(GLOB gallery CONFIGURE_DEPENDS ${src}/gallery/*.cpp ${src}/io/*.cpp)
file(GLOB scoring CONFIGURE_DEPENDS ${src}/base/*.cpp ${src}/kernel/base_kernel.cpp
  ${src}/linalg/*.cpp ${src}/metrics/*.cpp ${src}/model/*.cpp)
list(FILTER scoring EXCLUDE REGEX "(embedding|pair_scores|score_matrix|outer_products).cpp")
list(FILTER scoring EXCLUDE REGEX "/(cholesky|householder|spectral|tridiagonal).cpp")
file(GLOB pairs CONFIGURE_DEPENDS ${src}/pairs/*.cpp ${src}/linalg/outer_products.cpp)
set(tests ../cpp/support/main.cpp ../cpp/support/fixtures.cpp ../cpp/test_gallery_threads.cpp)

add_executable(races ${scoring} ${pairs} ${gallery} ${tests})
set_target_properties(races PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group scoring pairs gallery tests)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_include_directories(races PRIVATE ../cpp ${src} ${src}/../include)
target_link_libraries(races PRIVATE doctest::doctest Eigen3::Eigen Threads::Threads)
target_compile_features(races PRIVATE cxx_std_17)
target_compile_options(races PRIVATE -fsanitize=thread -g1 -ffunction-sections -fdata-sections
  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_link_options(races PRIVATE -fsanitize=thread LINKER:--gc-sections)
