// The library's own matrix products, and its hold on the threads of the system's BLAS.
#include <doctest/doctest.h>

#include <array>
#include <atomic>
#include <cmath>
#include <random>
#include <thread>
#include <vector>

#include "linalg/packed_product.hpp"

#ifdef PVCORE_SYSTEM_BLAS
#include "linalg/system_blas.hpp"
#endif

namespace pvcore {
namespace {

#ifdef PVCORE_PACKED_PRODUCTS
// Small integers make every sum exact. Each row of `out` ends in an entry that must stay.
template <class T>
void check_product(void (*multiply)(const ProductTask<T>&), Index m, Index n, Index depth) {
  std::mt19937 random(0);
  std::vector<T> a(m * depth), b(depth * n), before(m * (n + 1));
  for (auto* values : {&a, &b, &before}) {
    for (T& value : *values) value = static_cast<T>(random() % 7) - 3;
  }
  for (int variant = 0; variant < 4; ++variant) {
    const bool flip_a = variant == 1, flip_b = variant >= 2, overwrite = variant % 2 == 0;
    const bool upper = m == n && variant % 2 == 1;
    std::vector<T> out = before;
    const Strided<T> left{a.data(), flip_a ? 1 : depth, flip_a ? m : 1};
    const Strided<T> right{b.data(), flip_b ? 1 : n, flip_b ? depth : 1};
    multiply({left, right, out.data(), m, n, depth, n + 1, -2, upper, overwrite});
    Index n_wrong = 0;
    for (Index i = 0; i < m; ++i) {
      for (Index j = upper ? i : 0; j <= n; ++j) {
        T sum = overwrite && j < n ? 0 : before[i * (n + 1) + j];
        const T *x = left.from(i, 0).data, *y = right.from(0, std::min(j, n - 1)).data;
        for (Index k = 0; j < n && k < depth; ++k)
          sum -= 2 * x[k * left.col_step] * y[k * right.row_step];
        n_wrong += out[i * (n + 1) + j] != sum;
      }
    }
    CHECK_MESSAGE(n_wrong == 0, m, " x ", n, " x ", depth, ", variant ", variant);
  }
}

TEST_CASE_TEMPLATE("packed products equal plain sums, at every kind of edge", T, float, double) {
  using Shape = std::array<Index, 3>;
  for (const auto [m, n, depth] :
       {Shape{1, 1, 1}, {6, 64, 4}, {6, 32, 9}, {71, 71, 5}, {7, 300, 511}, {200, 200, 3}}) {
    if (!packed_product<T>()) return;
    check_product<T>(packed_product<T>(), m, n, depth);
    check_product<T>(packed::multiply_avx2<T>, m, n, depth);
  }
}
#endif

#ifdef PVCORE_BLAS_OPENBLAS
std::atomic<int> n_inside{0}, n_faults{0};

void watch_threads() {
  n_faults += ++n_inside > system_blas::Callers::kMost;
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  n_faults += openblas_get_num_threads() != 1;
  --n_inside;
}

TEST_CASE("OpenBLAS has one thread during overlapping calls, and the host's number afterwards") {
  if (!system_blas::find_vendor().for_process) return;
  const int original = openblas_get_num_threads();
  openblas_set_num_threads(3);
  std::vector<std::thread> threads;
  for (int i = 0; i < 40; ++i) threads.emplace_back(system_blas::kOnOneThread<watch_threads>);
  for (std::thread& thread : threads) thread.join();
  CHECK(n_faults == 0);
  CHECK(openblas_get_num_threads() == 3);
  openblas_set_num_threads(original);
}
#endif

}  // namespace
}  // namespace pvcore
