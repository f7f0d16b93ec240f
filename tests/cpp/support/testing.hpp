// What every test file needs.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <random>
#include <thread>

#include "support/fixtures.hpp"
#include "support/oracle.hpp"

using namespace pvcore;
using namespace pvcore::testing;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline doctest::Approx near(double value, double tolerance = 1e-10) {
  return doctest::Approx(value).epsilon(tolerance);
}

/// The message of the std::invalid_argument that `call` throws.
inline doctest::String refusal(const std::function<void()>& call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "(accepted)";
}

/// The expression is refused with a message that contains `cause`.
#define CHECK_REFUSED(cause, ...) \
  CHECK(refusal([&] { static_cast<void>(__VA_ARGS__); }) == doctest::Contains(cause))

inline Execution on_threads(int n_threads) {
  Execution execution;
  execution.n_threads = n_threads;
  return execution;
}

inline Values all_scores(const Model& model, Samples queries, Samples gallery,
                         const Execution& how = {}) {
  Values scores(queries.rows() * gallery.rows());
  score_matrix(model, queries, gallery, scores, how);
  return scores;
}

struct Interrupt {};

inline Execution interrupted() {
  Execution execution;
  execution.poll = [] { throw Interrupt{}; };
  return execution;
}

/// Runs body(0) to body(n - 1) at once.
inline void concurrently(int n, const std::function<void(int)>& body) {
  std::vector<std::thread> threads;
  for (int i = 0; i < n; ++i) threads.emplace_back(body, i);
  for (std::thread& thread : threads) thread.join();
}
