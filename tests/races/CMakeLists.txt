# The gallery's tests of threads, under ThreadSanitizer. That takes a build of its own, so this
# compiles only the sources that a gallery needs, unoptimised, and the linker drops what else they
# refer to. OpenMP is left out, because the sanitizer cannot see its barriers.
cmake_minimum_required(VERSION 3.21)
project(pvcore_races LANGUAGES CXX)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)
find_package(doctest REQUIRED)

set(src ${PROJECT_SOURCE_DIR}/../../cpp/src)
file(GLOB sources CONFIGURE_DEPENDS
  ${src}/base/*.cpp ${src}/gallery/*.cpp ${src}/io/*.cpp ${src}/metrics/*.cpp ${src}/model/*.cpp)
add_executable(races ../cpp/test_gallery_threads.cpp ../cpp/support/main.cpp
  ../cpp/support/fixtures.cpp ${sources}
  ${src}/kernel/base_kernel.cpp ${src}/linalg/blas.cpp ${src}/linalg/products.cpp)
target_include_directories(races PRIVATE ../cpp ${src} ${src}/../include)
target_link_libraries(races PRIVATE doctest::doctest Eigen3::Eigen Threads::Threads)
target_compile_features(races PRIVATE cxx_std_17)
target_compile_options(races PRIVATE -fsanitize=thread -g1 -ffunction-sections -fdata-sections)
target_link_options(races PRIVATE -fsanitize=thread LINKER:--gc-sections)
target_precompile_headers(races PRIVATE
  <Eigen/Core> <algorithm> <atomic> <filesystem> <functional> <map> <mutex> <random> <variant>)

enable_testing()
add_test(NAME races COMMAND races)
