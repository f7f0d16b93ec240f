// Run-time choice of instruction set. Only plain-pointer loops may use it: Eigen code compiled for
// two instruction sets would be merged by the linker. A template that a header declares gets plain
// wrappers, since GCC silently drops its clones where a call comes before the definition.
#pragma once

#if defined(PVCORE_CLONE_LEVELS)
#define PVCORE_CLONES __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif defined(PVCORE_CLONE_FEATURES)
#define PVCORE_CLONES __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define PVCORE_CLONES
#endif

// A loop body must be inlined into each clone to be compiled for its instruction set.
#ifdef __GNUC__
#define PVCORE_INLINE __attribute__((always_inline)) inline
#else
#define PVCORE_INLINE inline
#endif

namespace pvcore {

inline const char* instruction_set() {
#if defined(PVCORE_CLONE_LEVELS) || defined(PVCORE_CLONE_FEATURES)
  if (__builtin_cpu_supports("avx512vl")) return "AVX-512";
  if (__builtin_cpu_supports("avx2")) return "AVX2";
#endif
  return "compiler baseline";
}

}  // namespace pvcore
