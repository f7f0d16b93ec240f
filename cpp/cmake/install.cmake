# The headers, the library, and the package that find_package(pvcore) reads.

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
