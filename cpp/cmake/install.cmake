# The headers, the library, and the files that find_package(pvcore) and pkg-config read.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pvcore)
install(TARGETS pvcore EXPORT pvcoreTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/pvcore TYPE INCLUDE)
install(EXPORT pvcoreTargets NAMESPACE pvcore:: DESTINATION ${package_dir})

get_target_property(PVCORE_LIBRARY_TYPE pvcore TYPE)
configure_file(cpp/cmake/pvcoreConfig.cmake.in pvcoreConfig.cmake @ONLY)
write_basic_package_version_file(pvcoreConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(
  FILES ${PROJECT_BINARY_DIR}/pvcoreConfig.cmake ${PROJECT_BINARY_DIR}/pvcoreConfigVersion.cmake
  DESTINATION ${package_dir})

# What a C compiler must link besides the library: the BLAS, the threads and the C++ runtime.
get_target_property(linked pvcore LINK_LIBRARIES)
list(FILTER linked EXCLUDE REGEX "::")
if(PVCORE_OPENMP)
  list(APPEND linked ${OpenMP_CXX_LIBRARIES})
endif()
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "^(stdc[+][+]|c[+][+]|m)$")
list(TRANSFORM runtime PREPEND -l)
list(APPEND linked ${CMAKE_THREAD_LIBS_INIT} ${runtime})
# Build tools put only the -l form after the objects that need it.
list(TRANSFORM linked REPLACE "^(.*)/lib([^/]+)[.](so|dylib|tbd|a)$" "-L\\1 -l\\2")
list(TRANSFORM linked REPLACE "^.*/([^/]+)[.]framework$" "-framework \\1")
if(PVCORE_LIBRARY_TYPE STREQUAL "STATIC_LIBRARY")
  list(JOIN linked " " pc_libs)
else()
  list(JOIN linked " " pc_private_libs)
endif()

# Paths start from the file's own place, so that the installed tree can be moved.
file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
set(pc_root "\${prefix}")
cmake_path(APPEND pc_root ${CMAKE_INSTALL_INCLUDEDIR} OUTPUT_VARIABLE pc_includedir)
cmake_path(APPEND pc_root ${CMAKE_INSTALL_LIBDIR} OUTPUT_VARIABLE pc_libdir)
configure_file(cpp/cmake/pvcore.pc.in pvcore.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pvcore.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
