// SciPy's BLAS, behind a gate that keeps each call within what that library can take.
#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "../src/base/memory.hpp"
#include "../src/base/parallel.hpp"
#include "casters.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace pvcore::bindings {
namespace {

/// OpenBLAS may crash beyond its buffers. This suits its usual build, until Python sets the limit.
std::atomic<int> max_callers{60};
/// It maps one, and a little more, for each caller that finds the others in use.
constexpr std::size_t kBufferSize = 33 * kMegabyte;
/// Other builds, such as conda-forge's, map this much. Assuming it only makes callers take turns.
constexpr std::size_t kLargestBufferSize = 129 * kMegabyte;

std::atomic<int> n_callers{0};

void wait_briefly() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

#ifndef _WIN32
/// A fork shuts the gate and waits for the callers, or the child could inherit a lock within BLAS.
/// The first handler to be registered runs last: changes to galleries can still end before it.
[[gnu::constructor(101)]] void gate_forks() {
  static constexpr int kShut = 1 << 20;  // more callers than any limit allows
  pthread_atfork(
      [] {
        for (n_callers += kShut; n_callers % kShut > 0;) wait_briefly();
      },
      [] { n_callers -= kShut; }, [] { n_callers = 0; });
}
#endif

/// Of a BLAS whose number of threads is set for each calling thread. Without `get_local_threads`,
/// `set_local_threads` returns the former setting.
std::atomic<int (*)()> get_local_threads{nullptr};
std::atomic<void*> set_local_threads{nullptr};

int exchange_local_threads(int count) {
  const auto get = get_local_threads.load();
  if (!get) return reinterpret_cast<int (*)(int)>(set_local_threads.load())(count);
  const int former = get();
  reinterpret_cast<void (*)(int)>(set_local_threads.load())(count);
  return former;
}

/// Held during one call of BLAS. Where memory is short, callers take turns with one buffer.
class Turn {
 public:
  Turn() {
    for (int n = n_callers;;) {
      if (n < max_callers && has_address_space(n ? (n + 1) * kLargestBufferSize : kBufferSize)) {
        if (n_callers.compare_exchange_weak(n, n + 1)) break;
        continue;
      }
      if (n == 0 && n_callers == 0) throw OutOfMemory(kBufferSize, "the work space of BLAS");
      wait_briefly();
      n = n_callers;
    }
    if (set_local_threads) former_threads_ = exchange_local_threads(1);
  }
  ~Turn() {
    if (former_threads_) exchange_local_threads(*former_threads_);
    --n_callers;
  }

 private:
  std::optional<int> former_threads_;
};

/// `kRoutine` is a member of BlasRoutines<T>. A capsule's name is its C signature.
template <auto kRoutine, class T>
void take_routine(const py::object& capsules, const std::string& name, BlasRoutines<T>& blas) {
  const py::capsule capsule = capsules[name.c_str()];
  if (!std::strstr(capsule.name(), ", int *")) {
    throw py::import_error("pvcore needs a SciPy whose BLAS takes 32-bit integers, but " + name +
                           " is " + capsule.name());
  }
  using Routine = std::decay_t<decltype(blas.*kRoutine)>;
  static Routine routine;
  routine = reinterpret_cast<Routine>(capsule.get_pointer());
  blas.*kRoutine = [](auto... arguments) {
    const Turn turn;
    routine(arguments...);
  };
}

template <class T>
void take_routines(const py::object& capsules, const std::string& prefix, BlasRoutines<T>& blas) {
  take_routine<&BlasRoutines<T>::gemm>(capsules, prefix + "gemm", blas);
  take_routine<&BlasRoutines<T>::sytrd>(capsules, prefix + "sytrd", blas);
  take_routine<&BlasRoutines<T>::stedc>(capsules, prefix + "stedc", blas);
  take_routine<&BlasRoutines<T>::syrk>(capsules, prefix + "syrk", blas);
}

}  // namespace

void bind_blas(py::module_& module) {
  module.def("set_blas", [](const std::string& name, const py::object& capsules) {
    BlasTable table;
    table.name = name;
    take_routines(capsules, "s", table.float32);
    take_routines(capsules, "d", table.float64);
    set_blas(table);
  });
  module.def("set_blas_callers", [](int most) { max_callers = most; });
  module.def("set_blas_thread_functions", [](std::uintptr_t get, std::uintptr_t set, bool is_llvm) {
    get_local_threads = reinterpret_cast<int (*)()>(get);
    set_local_threads = reinterpret_cast<void*>(set);
    if (is_llvm) note_llvm_openmp(exchange_local_threads);
  });
}

}  // namespace pvcore::bindings
