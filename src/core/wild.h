// Values far from the rest of a column: slips, and codes for missing values.
#ifndef PLGP_WILD_H
#define PLGP_WILD_H

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <vector>

#include "dense.h"

namespace plgp {

// Values beyond the fences are wild.
struct Fences {
  double low;
  double high;
  Index wild;
};

// Such as 99, 999 or -9.
inline bool looks_like_code(double x) {
  const double digits = std::log10(std::abs(x) + 1);
  return (x <= -9 || x >= 99) && std::abs(digits - std::round(digits)) < 1e-12;
}

// Cuts sorted values at their widest gap, and finds the usual ones on the
// larger side in the same way. The smaller side is wild if the gap is `factor`
// times their range, and if it is nearly one value or at most `share` of all.
class WildSearch {
 public:
  struct Run {
    const double* first;
    const double* last;
    Index size() const { return last - first + 1; }
    double range() const { return *last - *first; }
    Index distinct() const {
      Index count = 1;
      for (const double* x = first; x < last; ++x) count += x[1] != x[0];
      return count;
    }
  };

  WildSearch(double factor, double share) : factor_(factor), share_(share) {}

  // The gap that would be wild. Few values say little about their range.
  static double reach(double range, Index size, double factor) {
    if (range == 0) return HUGE_VAL;
    return range * std::max(factor, 30.0 / size);
  }

  Run usual(const Run& all, int cuts) const {
    if (cuts == 0 || all.size() < 5) return all;
    const double* cut = all.first;
    for (const double* x = all.first; x < all.last; ++x) {
      if (x[1] - x[0] > cut[1] - cut[0]) cut = x;
    }
    Run near{all.first, cut};
    Run far{cut + 1, all.last};
    // A code may be the commonest value.
    if (is_code(near) || (!is_code(far) && far.size() > near.size())) {
      std::swap(near, far);
    }
    const Run core = usual(near, cuts - 1);
    const double gap =
        std::max(*far.first - *core.last, *core.first - *far.last);
    const bool few = far.range() <= 0.01 * gap || far.size() <= 3 ||
                     far.size() <= share_ * all.size();
    const double needed = is_code(far)
                              ? reach(core.range(), core.size(), 1)
                              : reach(core.range(), core.distinct(), factor_);
    // Cut after cut can whittle a small sample down to a chance clump.
    const bool most =
        2 * core.size() >= all.size() || 2 * core.distinct() >= all.distinct();
    return few && most && core.size() >= 4 && gap > needed ? core : all;
  }

 private:
  static bool is_code(const Run& run) {
    return run.range() == 0 && looks_like_code(*run.first);
  }

  double factor_;
  double share_;
};

// Wild values leave at least an eighth of the whole range empty, which saves
// sorting most columns.
inline bool has_wide_gap(const double* x, Index size, double low, double high) {
  constexpr int kBins = 16;
  std::array<bool, kBins + 1> seen{};
  const double scale = kBins / (high - low);
  if (!std::isfinite(scale)) return false;
  for (Index i = 0; i < size; ++i) {
    if (!std::isnan(x[i])) seen[static_cast<int>((x[i] - low) * scale)] = true;
  }
  return std::search_n(seen.begin(), seen.end(), 2, false) != seen.end();
}

// `x` is finite or NaN.
inline Fences find_fences(const double* x, Index size, double factor,
                          double share) {
  double low = HUGE_VAL, high = -HUGE_VAL;
  Index count = 0;
  for (Index i = 0; i < size; ++i) {
    low = x[i] < low ? x[i] : low;
    high = x[i] > high ? x[i] : high;
    count += !std::isnan(x[i]);
  }
  if (count < 4 || !std::isfinite(high - low)) return {-HUGE_VAL, HUGE_VAL, 0};
  double below = HUGE_VAL, above = HUGE_VAL;  // gaps to the nearest wild values
  Index usual = count;
  if (has_wide_gap(x, size, low, high)) {
    std::vector<double> sorted;
    std::remove_copy_if(x, x + size, std::back_inserter(sorted),
                        [](double value) { return std::isnan(value); });
    std::sort(sorted.begin(), sorted.end());
    const WildSearch::Run all{&sorted.front(), &sorted.back()};
    const WildSearch::Run core = WildSearch(factor, share).usual(all, 8);
    low = *core.first;
    high = *core.last;
    usual = core.size();
    if (core.first > all.first) below = low - core.first[-1];
    if (core.last < all.last) above = core.last[1] - high;
  }
  const double reach = WildSearch::reach(high - low, usual, factor);
  return {low - std::min(reach, 0.999 * below),
          high + std::min(reach, 0.999 * above), count - usual};
}

}  // namespace plgp

#endif
