# Applications in C, and in C++ with an Eigen of their own. They find an installed pvcore or, given
# PVCORE_SOURCE_DIR, build one.
cmake_minimum_required(VERSION 3.21)
project(pvcore_host LANGUAGES C CXX)

if(PVCORE_SOURCE_DIR)
  add_subdirectory(${PVCORE_SOURCE_DIR} pvcore)
  set(for_c pvcore::pvcore)
else()
  find_package(pvcore REQUIRED)
  # The C compiler links the C programs, so the file must name the C++ runtime and all the rest.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(pc REQUIRED IMPORTED_TARGET pvcore)
  set(for_c PkgConfig::pc)
endif()
find_package(Eigen3 REQUIRED NO_MODULE)

add_executable(host host.cpp)
target_link_libraries(host PRIVATE pvcore::pvcore Eigen3::Eigen)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_executable(c_interface c_interface.c)
target_link_libraries(c_interface PRIVATE ${for_c})

# The programs in the manual.
file(READ ${PROJECT_SOURCE_DIR}/../../docs/cpp.md manual)
foreach(language c cpp)
  string(REGEX MATCH "```${language}\n([^`]*)```" block "${manual}")
  file(WRITE ${PROJECT_BINARY_DIR}/manual.${language} "${CMAKE_MATCH_1}")
  add_executable(manual_${language} ${PROJECT_BINARY_DIR}/manual.${language})
endforeach()
target_link_libraries(manual_c PRIVATE ${for_c})
target_link_libraries(manual_cpp PRIVATE pvcore::pvcore)

enable_testing()
foreach(program host c_interface manual_c manual_cpp)
  add_test(NAME ${program} COMMAND ${program})
endforeach()
