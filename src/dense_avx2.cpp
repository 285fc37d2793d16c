// The heavy routines again, for AVX2 and FMA, with no compiler flag.
// tools/check-dispatch.sh checks that none of this code can run elsewhere.
#include "core/dense.h"

// MinGW does not align the stack for AVX.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)

// Every standard header that Eigen uses comes first. One included after the
// target switch would offer the linker AVX2 copies of shared inline functions.
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cerrno>
#include <cfloat>
#include <climits>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iosfwd>
#include <limits>
#include <memory>
#include <new>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
// Eigen's triangular solve has plain loops, which -O2 leaves scalar.
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic")
#endif

// Eigen chooses its kernels by these macros, which the pragmas do not set.
#ifndef __AVX2__
#undef __SSE3__
#undef __SSSE3__
#undef __SSE4_1__
#undef __SSE4_2__
#undef __AVX__
#define __SSE3__ 1
#define __SSSE3__ 1
#define __SSE4_1__ 1
#define __SSE4_2__ 1
#define __AVX__ 1
#define __AVX2__ 1
#endif
#ifndef __FMA__
#define __FMA__ 1
#endif

#define Eigen EigenAvx2
#include "core/dense_routines.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const plgp::Dense* plgp::avx2_routines() {
  const bool supported =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return supported ? &kRoutines : nullptr;
}

#else

const plgp::Dense* plgp::avx2_routines() { return nullptr; }

#endif
