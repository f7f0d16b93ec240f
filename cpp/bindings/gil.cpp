#include "gil.hpp"

#include <atomic>
#include <chrono>
#include <thread>

namespace pvcore::bindings {
namespace {

using Clock = std::chrono::steady_clock;

/// Taking the GIL can wait on another thread, so a poll does it seldom.
constexpr std::chrono::milliseconds kSignalInterval{100};
/// A call that waits, as for a pipe, does not poll. It must not keep the process alive.
constexpr std::chrono::seconds kLongestWaitAtExit{5};

std::atomic<int> n_calls{0};  // that run without the GIL

bool is_exiting() {
#if PY_VERSION_HEX >= 0x030D0000
  return Py_IsFinalizing();
#else
  return _Py_IsFinalizing();
#endif
}

void stop_if_exiting() {
  if (is_exiting()) throw std::runtime_error("the interpreter is shutting down");
}

[[noreturn]] void sleep_for_good() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

}  // namespace

ReleasedGil::ReleasedGil() {
  ++n_calls;
  state_ = PyEval_SaveThread();
}

ReleasedGil::~ReleasedGil() {
  --n_calls;
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    sleep_for_good();
  }
}

void with_gil(const std::function<void()>& call) {
  --n_calls;  // It may never come back.
  PyGILState_STATE state{};
  std::exception_ptr error;
  try {
    state = PyGILState_Ensure();
    call();
  } catch (const std::exception&) {
    error = std::current_exception();
  } catch (...) {
    sleep_for_good();
  }
  ++n_calls;
  PyGILState_Release(state);
  if (error) std::rethrow_exception(error);
}

std::function<void()> make_poll(bool handles_signals) {
  if (is_exiting()) return {};  // This is the thread that shuts down, perhaps in a __del__.
  if (!handles_signals) return stop_if_exiting;
  return [next = Clock::now() + kSignalInterval]() mutable {
    stop_if_exiting();
    if (Clock::now() < next) return;
    with_gil([&] {
      if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
    });
    next = Clock::now() + kSignalInterval;
  };
}

void wait_for_calls_at_exit() {
  Py_AtExit([] {
    const Clock::time_point deadline = Clock::now() + kLongestWaitAtExit;
    while (n_calls > 0 && Clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
}

void forget_calls() { n_calls = 0; }

}  // namespace pvcore::bindings
