// The covariance of g = f + tau_t between units in arms:
//   k((x, s), (z, t)) = sum over terms of (shared + own_t [s = t]) term(x, z).
#ifndef PLGP_COVARIANCE_H
#define PLGP_COVARIANCE_H

#include <vector>

#include "kernel.h"

namespace plgp {

struct Covariance {
  Kernel kernel;
  Vector shared;  // per term
  Matrix own;     // term by arm

  int arms() const { return static_cast<int>(own.cols()); }

  // With no tau, a unit's covariances are the same in every arm.
  int channels() const { return (own.array() != 0).any() ? arms() : 1; }

  double coefficient(Index term, int s, int t) const {
    return shared[term] + (s == t ? own(term, t) : 0);
  }

  // Writes column `j` of the block, for rows in arm s and a column in arm t.
  void combine(KernelBlock* block, Index j, int s, int t, double* out) const {
    Eigen::Map<Vector> column(out, block->term(0).rows());
    column = coefficient(0, s, t) * block->term(0).col(j);
    for (Index term = 1; term < shared.size(); ++term) {
      column += coefficient(term, s, t) * block->term(term).col(j);
    }
  }

  // What lifts the noise to 1e-10 of a unit's variance, which keeps the
  // factorisation sound.
  static double jitter(double variance, double noise) {
    return std::max(0.0, 1e-10 * variance - noise);
  }
};

// The lower triangle of K + diag(noise).
inline void fill_covariance(const Context& context,
                            const Covariance& covariance, MatrixView x,
                            const std::vector<int>& arm, const Vector& noise,
                            MatrixRef out) {
  const Index n = x.rows();
  const auto fill_columns = [&](Index left, Index width) {
    KernelBlock block(context.dense, covariance.kernel);
    Vector same(static_cast<Index>(KernelBlock::kRows));
    const bool one_channel = covariance.channels() == 1;
    for (Index top = left; top < n; top += KernelBlock::kRows) {
      const Index height = std::min<Index>(KernelBlock::kRows, n - top);
      block.evaluate(x.middleRows(top, height), x.middleRows(left, width));
      for (Index j = 0; j < width; ++j) {
        const int t = arm[left + j];
        double* column = &out(top, left + j);
        covariance.combine(&block, j, -1, t, column);
        if (one_channel) continue;
        covariance.combine(&block, j, t, t, same.data());
        for (Index i = 0; i < height; ++i) {
          column[i] = arm[top + i] == t ? same[i] : column[i];
        }
      }
    }
    for (Index j = left; j < left + width; ++j) {
      out(j, j) += Covariance::jitter(out(j, j), noise[j]) + noise[j];
    }
  };
  parallel_ranges(context, n, KernelBlock::kColumns,
                  covariance.kernel.cost() * n / 2, fill_columns);
}

}  // namespace plgp

#endif
