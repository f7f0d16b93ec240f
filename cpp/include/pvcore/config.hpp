// What the library was built with, and its one global setting.
#pragma once

#include <string>

namespace pvcore {

/// Fortran-style BLAS and LAPACK routines with 32-bit integers.
template <class T>
struct BlasRoutines {
  void (*gemm)(char*, char*, int*, int*, int*, T*, T*, int*, T*, int*, T*, T*, int*) = nullptr;
  void (*sytrd)(char*, int*, T*, int*, T*, T*, T*, T*, int*, int*) = nullptr;
  void (*stedc)(char*, int*, T*, T*, T*, int*, T*, int*, int*, int*, int*) = nullptr;
  void (*syrk)(char*, char*, int*, int*, T*, T*, int*, T*, T*, int*) = nullptr;
};

/// Eigen stands in for every routine that is null.
struct BlasTable {
  std::string name = "Eigen";
  BlasRoutines<float> float32;
  BlasRoutines<double> float64;
};

/// Call before any other use of the library. The routines are called from several threads at
/// once, so they should themselves run on one.
void set_blas(const BlasTable& table);

/// The libraries, instructions and threads that calls will use.
struct Config {
  std::string blas;
  std::string eigen_version;
  std::string instruction_set;  ///< Of the library's own loops, chosen at run time.
  bool openmp;
  int n_threads;
};

/// The present configuration.
Config config();

}  // namespace pvcore
