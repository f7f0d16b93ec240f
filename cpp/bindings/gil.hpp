// Giving up the GIL and taking it back, in ways that are safe while the interpreter shuts down.
//
// Before 3.14, Python ends a daemon thread that asks for the GIL at that time by pthread_exit. That
// unwinds the stack, and aborts the process at the first destructor or OpenMP region in its way. So
// such a thread is put to sleep for good instead, as later versions do themselves.
#pragma once

#include <pybind11/pybind11.h>

#include <functional>

namespace pvcore::bindings {

class ReleasedGil {
 public:
  ReleasedGil();
  ~ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

 private:
  PyThreadState* state_;
};

using NoGil = pybind11::call_guard<ReleasedGil>;

template <class Function>
auto without_gil(const Function& function) {
  const ReleasedGil released;
  return function();
}

/// For the core's calls back into Python.
void with_gil(const std::function<void()>& call);

/// An Execution::poll. It abandons a call that the interpreter's exit has overtaken. If asked,
/// it also runs Python's signal handlers.
std::function<void()> make_poll(bool handles_signals);

/// Makes the exit wait for abandoned calls to stop, since BLAS then frees the buffers they use.
void wait_for_calls_at_exit();
/// For a forked child.
void forget_calls();

}  // namespace pvcore::bindings
