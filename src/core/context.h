// How a computation runs: its instruction set, threads and interrupts.
#ifndef PLGP_CONTEXT_H
#define PLGP_CONTEXT_H

#include <algorithm>
#include <exception>
#include <functional>

#include "dense.h"

namespace plgp {

struct Context {
  const Dense* dense;
  int threads;
  // Called often, on the calling thread only; throws to stop the work.
  std::function<void()> poll;

  // For work that is already on a worker thread.
  Context serial() const {
    return {dense, 1, [] {}};
  }
};

// Runs task(i) for i in [0, count); `cost` is one task's rough flop count.
// Callers cut work the same way for any thread count, and tasks write apart,
// so results never depend on the threads.
inline void parallel_for(const Context& context, Index count, double cost,
                         const std::function<void(Index)>& task) {
  constexpr double kWorthThreads = 3e5;
  constexpr double kBetweenPolls = 4e9;
  const bool threaded =
      context.threads > 1 && count > 1 && count * cost > kWorthThreads;
  const Index wave = std::max<Index>(
      context.threads, static_cast<Index>(kBetweenPolls / (cost + 1)));
  for (Index first = 0; first < count; first += wave) {
    const Index last = std::min(count, first + wave);
    if (threaded) {
      std::exception_ptr failure;
#ifdef _OPENMP
#pragma omp parallel for schedule(static, 1) num_threads(context.threads)
#endif
      for (Index i = first; i < last; ++i) {
        try {
          task(i);
        } catch (...) {
#ifdef _OPENMP
#pragma omp critical
#endif
          failure = std::current_exception();
        }
      }
      if (failure) std::rethrow_exception(failure);
    } else {
      for (Index i = first; i < last; ++i) task(i);
    }
    if (count * cost > kWorthThreads) context.poll();
  }
}

// Runs task(first, count) over consecutive ranges that cover [0, size).
inline void parallel_ranges(const Context& context, Index size, Index width,
                            double cost_per_item,
                            const std::function<void(Index, Index)>& task) {
  parallel_for(context, (size + width - 1) / width,
               std::min(size, width) * cost_per_item, [&](Index i) {
                 task(i * width, std::min(width, size - i * width));
               });
}

}  // namespace plgp

#endif
