// The BLAS that the build found (cmake/system_blas.cmake). The library's own threads call it, so it
// is held to one thread during each call, and then gets the application's setting back.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <cstring>
#include <mutex>

#include "pvcore/config.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif
#ifndef _WIN32
#include <pthread.h>
#endif

// Fortran passes the length of each character argument after the others.
#define PVCORE_DECLARE(T, gemm, sytrd, stedc, syrk)                                            \
  void gemm(char*, char*, int*, int*, int*, T*, T*, int*, T*, int*, T*, T*, int*, std::size_t, \
            std::size_t);                                                                      \
  void sytrd(char*, int*, T*, int*, T*, T*, T*, T*, int*, int*, std::size_t);                  \
  void stedc(char*, int*, T*, T*, T*, int*, T*, int*, int*, int*, int*, std::size_t);          \
  void syrk(char*, char*, int*, int*, T*, T*, int*, T*, T*, int*, std::size_t, std::size_t);
extern "C" {
PVCORE_DECLARE(float, sgemm_, ssytrd_, sstedc_, ssyrk_)
PVCORE_DECLARE(double, dgemm_, dsytrd_, dstedc_, dsyrk_)
int openblas_get_parallel();
int openblas_get_num_threads();
void openblas_set_num_threads(int);
int flexiblas_current_backend(char*, std::size_t);
int flexiblas_get_num_threads();
void flexiblas_set_num_threads(int);
int MKL_Set_Num_Threads_Local(int);
std::int64_t bli_thread_get_num_threads();
void bli_thread_set_num_threads(std::int64_t);
unsigned BLASGetThreading();
int BLASSetThreading(unsigned);
}

namespace pvcore::system_blas {

/// Sets a number of threads, and returns the former one.
using Exchange = int (*)(int);

struct Vendor {
  const char* name = nullptr;  ///< Null if the library is better off without it.
  Exchange for_process = nullptr, for_this_thread = nullptr;
};

template <auto get, auto set>
int exchange(int count) {
  const auto former = static_cast<int>(get());
  if (former != count) set(count);
  return former;
}

inline Vendor find_vendor() {
#if defined(PVCORE_BLAS_OPENBLAS)
  constexpr int kOwnThreads = 1;  // and 0 for none, when it cannot take several callers at once
  if (openblas_get_parallel() == kOwnThreads) {
    return {"OpenBLAS", exchange<openblas_get_num_threads, openblas_set_num_threads>};
  }
#ifdef _OPENMP
  constexpr int kOpenMp = 2;
  if (openblas_get_parallel() == kOpenMp) {
    return {"OpenBLAS", nullptr, exchange<omp_get_max_threads, omp_set_num_threads>};
  }
#endif
#elif defined(PVCORE_BLAS_FLEXIBLAS)
  char backend[64] = {};
  flexiblas_current_backend(backend, sizeof backend - 1);
  if (!std::strstr(backend, "NETLIB") && !std::strstr(backend, "FALLBACK")) {  // the reference
    return {"FlexiBLAS", exchange<flexiblas_get_num_threads, flexiblas_set_num_threads>};
  }
#elif defined(PVCORE_BLAS_MKL)
  return {"MKL", nullptr, MKL_Set_Num_Threads_Local};
#elif defined(PVCORE_BLAS_BLIS)
  // Newer versions keep the setting for each thread, and older ones for the process. Setting it
  // for each thread, and restoring it only where it was not 1, suits both.
  return {"BLIS", nullptr, exchange<bli_thread_get_num_threads, bli_thread_set_num_threads>};
#elif defined(PVCORE_BLAS_ACCELERATE_15)
  return {"Accelerate", nullptr, exchange<BLASGetThreading, BLASSetThreading>};  // 1 is one thread
#elif defined(PVCORE_BLAS_ACCELERATE)
  return {"Accelerate"};  // Before macOS 15 it has no such setting.
#endif
  return {};
}

/// The calls in progress, which share a setting for the process: the last to end restores it.
struct Callers {
  /// OpenBLAS may crash beyond its buffers, of which every build leaves this many to callers.
  static constexpr int kMost = 21;

  const Vendor vendor = find_vendor();
  std::mutex mutex;
  std::condition_variable one_left;
  int count = 0, former_threads = 1;
};

/// Never destroyed, so that a call may outlast the program's statics.
inline Callers*& callers() {
  static Callers* current = [] {
#ifndef _WIN32
    // A child has none of the threads that were in BLAS.
    pthread_atfork([] { callers()->mutex.lock(); }, [] { callers()->mutex.unlock(); },
                   [] {
                     const Callers& parent = *callers();
                     if (parent.count > 0) parent.vendor.for_process(parent.former_threads);
                     callers() = new Callers;
                   });
#endif
    return new Callers;
  }();
  return current;
}

class OneThread {
 public:
  OneThread() {
    if (all_.vendor.for_this_thread) former_threads_ = all_.vendor.for_this_thread(1);
    if (!all_.vendor.for_process) return;
    std::unique_lock lock(all_.mutex);
    all_.one_left.wait(lock, [&] { return all_.count < Callers::kMost; });
    if (all_.count++ == 0) all_.former_threads = all_.vendor.for_process(1);
  }
  ~OneThread() {
    if (former_threads_ != 1) all_.vendor.for_this_thread(former_threads_);
    if (!all_.vendor.for_process) return;
    const std::lock_guard lock(all_.mutex);
    if (--all_.count == 0) all_.vendor.for_process(all_.former_threads);
    all_.one_left.notify_one();
  }

 private:
  Callers& all_ = *callers();
  int former_threads_ = 1;
};

/// `kLengths` are those of the routine's character arguments.
template <auto routine, int... kLengths>
constexpr auto kOnOneThread = [](auto... arguments) {
  const OneThread held;
  routine(arguments..., kLengths...);
};

inline BlasTable table() {
  if (!callers()->vendor.name) return {};
  return {callers()->vendor.name,
          {kOnOneThread<sgemm_, 1, 1>, kOnOneThread<ssytrd_, 1>, kOnOneThread<sstedc_, 1>,
           kOnOneThread<ssyrk_, 1, 1>},
          {kOnOneThread<dgemm_, 1, 1>, kOnOneThread<dsytrd_, 1>, kOnOneThread<dstedc_, 1>,
           kOnOneThread<dsyrk_, 1, 1>}};
}

}  // namespace pvcore::system_blas
