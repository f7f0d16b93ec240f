# Links the system's BLAS and LAPACK, if they are among the tuned ones that src/linalg/system_blas.hpp
# can hold to one thread. Any other, such as the reference BLAS, is slower than our own products.

include(CheckCXXSourceCompiles)

function(pvcore_system_blas target)
  set(BLA_SIZEOF_INTEGER 4)
  find_package(LAPACK QUIET)
  if(LAPACK_FOUND)
    # The libraries themselves: an application that searched again might find another vendor's.
    set(CMAKE_REQUIRED_LIBRARIES ${LAPACK_LINKER_FLAGS} ${LAPACK_LIBRARIES} ${BLAS_LIBRARIES})
    set(CMAKE_REQUIRED_QUIET ON)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE EXECUTABLE)
    set(vendors FLEXIBLAS OPENBLAS MKL BLIS ACCELERATE_15 ACCELERATE)
    set(symbols flexiblas_current_backend openblas_get_parallel MKL_Set_Num_Threads_Local
      bli_thread_set_num_threads BLASSetThreading vDSP_vadd)
    foreach(vendor symbol IN ZIP_LISTS vendors symbols)
      unset(PVCORE_LINKS CACHE)
      check_cxx_source_compiles("extern \"C\" int ${symbol}(); int main() { return ${symbol}(); }"
        PVCORE_LINKS)
      # A program for an older macOS must not need what only the SDK has.
      if(vendor STREQUAL ACCELERATE_15 AND CMAKE_OSX_DEPLOYMENT_TARGET VERSION_LESS 15)
        continue()
      endif()
      if(PVCORE_LINKS)
        message(STATUS "pvcore multiplies with ${vendor}")
        target_link_libraries(${target} PRIVATE ${CMAKE_REQUIRED_LIBRARIES})
        set_property(SOURCE cpp/src/linalg/blas.cpp
          PROPERTY COMPILE_DEFINITIONS PVCORE_SYSTEM_BLAS PVCORE_BLAS_${vendor})
        return()
      endif()
    endforeach()
  endif()
  message(STATUS "pvcore found no tuned BLAS, and multiplies with its own loops")
endfunction()
