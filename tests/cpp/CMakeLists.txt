add_library(pvcore_test_support OBJECT support/damage.cpp support/fixtures.cpp support/oracle.cpp)
target_link_libraries(pvcore_test_support PUBLIC pvcore::pvcore)
target_include_directories(pvcore_test_support PUBLIC .)
# The time goes in the library, so optimising the tests would only slow their build.
target_compile_options(pvcore_test_support PUBLIC $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
pvcore_warnings(pvcore_test_support)

if(PVCORE_TESTS)
  find_package(doctest REQUIRED)
  file(GLOB tests CONFIGURE_DEPENDS test_*.cpp)
  add_executable(pvcore_tests ${tests} support/allocations.cpp support/main.cpp
    support/out_of_memory.cpp)
  target_link_libraries(pvcore_tests PRIVATE pvcore_test_support doctest::doctest Threads::Threads)
  target_compile_definitions(pvcore_tests PRIVATE
    DOCTEST_CONFIG_SUPER_FAST_ASSERTS GOLDEN_DIR="${CMAKE_CURRENT_SOURCE_DIR}/golden")
  set_target_properties(pvcore_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
  set_property(SOURCE support/main.cpp support/out_of_memory.cpp test_windows_header.cpp
    PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    set_property(SOURCE support/out_of_memory.cpp PROPERTY COMPILE_DEFINITIONS PVCORE_WRAP_MALLOC)
    target_link_options(pvcore_tests PRIVATE LINKER:--wrap=malloc)
  endif()
  pvcore_warnings(pvcore_tests)

  # Tests of private parts must see Eigen as the library does.
  add_library(pvcore_internal_tests OBJECT internal/test_code_scan.cpp internal/test_gradients.cpp
    internal/test_parallel.cpp internal/test_products.cpp)
  target_include_directories(pvcore_internal_tests PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_compile_definitions(pvcore_internal_tests PRIVATE
    $<TARGET_PROPERTY:pvcore,COMPILE_DEFINITIONS>)
  target_link_libraries(pvcore_internal_tests PRIVATE
    pvcore_test_support doctest::doctest Eigen3::Eigen)
  pvcore_warnings(pvcore_internal_tests)
  target_link_libraries(pvcore_tests PRIVATE pvcore_internal_tests)

  if(CMAKE_CROSSCOMPILING_EMULATOR MATCHES qemu)  # There, one case takes as long as all the rest.
    set(too_slow "--test-case-exclude=degenerate data*")
  endif()
  add_test(NAME eigen COMMAND pvcore_tests --eigen ${too_slow})
  get_source_file_property(blas ${PROJECT_SOURCE_DIR}/cpp/src/linalg/blas.cpp
    DIRECTORY ${PROJECT_SOURCE_DIR} COMPILE_DEFINITIONS)
  if(blas)
    add_test(NAME system_blas COMMAND pvcore_tests)
    target_compile_definitions(pvcore_internal_tests PRIVATE ${blas})
  endif()
endif()

if(PVCORE_FUZZ)
  target_compile_options(pvcore PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(pvcore_fuzz fuzz/load.cpp)
  target_link_libraries(pvcore_fuzz PRIVATE pvcore_test_support)
  target_link_options(pvcore_fuzz PRIVATE -fsanitize=fuzzer)
endif()
