# A stand-alone project: point CMAKE_PREFIX_PATH at the place where pvcore is installed.
cmake_minimum_required(VERSION 3.21)
project(pvcore_examples LANGUAGES CXX)

find_package(pvcore REQUIRED)

foreach(program train verify)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE pvcore::pvcore)
endforeach()
