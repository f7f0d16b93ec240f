#include "base/dispatch.hpp"

template <class T>
PVCORE_CLONES T sum(T a, T b) {
  return a + b;
}

PVCORE_CLONES int twice(int value) { return sum(value, value); }
