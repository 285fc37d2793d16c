// How a computation runs: its instruction set, threads and interrupts.
#ifndef PLGP_CONTEXT_H
#define PLGP_CONTEXT_H

#include <algorithm>
#include <chrono>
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

using Clock = std::chrono::steady_clock;

// On a busy machine the second thread keeps the first waiting, and one alone is
// faster. After such a wait, threads rest until this time.
inline Clock::time_point& threads_rest_until() {
  static Clock::time_point until;
  return until;
}

template <typename Task>
void run_threaded(int threads, Index first, Index last, const Task& task) {
  std::exception_ptr failure;
  const Clock::time_point start = Clock::now();
  Clock::time_point own_end = start;
#ifdef _OPENMP
#pragma omp parallel for schedule(static, 1) num_threads(threads)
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
    // The calling thread's last task.
    if ((i - first) % threads == 0 && i + threads >= last)
      own_end = Clock::now();
  }
  const Clock::time_point end = Clock::now();
  if (end - own_end > 3 * (own_end - start) + std::chrono::milliseconds(1)) {
    threads_rest_until() = end + 10 * (end - own_end);
  }
  if (failure) std::rethrow_exception(failure);
}

// Runs task(i) for i in [0, count); `cost` is one task's rough flop count.
// Callers cut work the same way for any thread count, and tasks write apart,
// so results never depend on the threads.
template <typename Task>
void parallel_for(const Context& context, Index count, double cost,
                  const Task& task) {
  constexpr double kWorthThreads = 1.5e5;
  constexpr double kWorthPolling = 1e6;
  constexpr double kBetweenPolls = 4e9;
  const Index wave = std::max<Index>(
      context.threads, static_cast<Index>(kBetweenPolls / (cost + 1)));
  for (Index first = 0; first < count; first += wave) {
    const Index last = std::min(count, first + wave);
    if (context.threads > 1 && count > 1 && count * cost > kWorthThreads &&
        Clock::now() >= threads_rest_until()) {
      run_threaded(context.threads, first, last, task);
    } else {
      for (Index i = first; i < last; ++i) task(i);
    }
    if (count * cost > kWorthPolling) context.poll();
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
