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
  Vector noise;   // variance per arm

  int arms() const { return static_cast<int>(noise.size()); }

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
  double jitter(double variance) const {
    return std::max(0.0, 1e-10 * variance - noise.minCoeff());
  }
};

// The lower triangle of K + diag(noise).
inline void fill_covariance(const Context& context,
                            const Covariance& covariance, MatrixView x,
                            const std::vector<int>& arm, MatrixRef out) {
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
      out(j, j) += covariance.jitter(out(j, j)) + covariance.noise[arm[j]];
    }
  };
  parallel_ranges(context, n, KernelBlock::kColumns,
                  covariance.kernel.cost() * n / 2, fill_columns);
}

// For each row of x and each arm t, the covariance of tau_t there with the sum
// of tau_t over the population.
inline Matrix population_sums(const Context& context,
                              const Covariance& covariance, MatrixView x,
                              MatrixView population) {
  // A linear term's sum is its value at the mean, times the count. Only the
  // other terms' leaves need their columns for every pair.
  const Kernel& kernel = covariance.kernel;
  const Matrix mean = population.colwise().mean();
  Kernel pairwise = kernel;
  for (Leaf& leaf : pairwise.leaves) leaf.width = 0;
  for (size_t t = 0; t < kernel.terms.size(); ++t) {
    if (kernel.is_linear(t)) continue;
    for (const int l : kernel.terms[t]) pairwise.leaves[l] = kernel.leaves[l];
  }
  const Vector ones = Vector::Ones(KernelBlock::kColumns);
  Matrix sums(x.rows(), covariance.arms());
  const auto sum_rows = [&](Index top, Index height) {
    const Matrix points = x.middleRows(top, height);
    Matrix terms = Matrix::Zero(height, kernel.terms.size());
    KernelBlock block(context.dense, pairwise);
    for (Index j = 0; j < population.rows(); j += KernelBlock::kColumns) {
      const Index width =
          std::min<Index>(KernelBlock::kColumns, population.rows() - j);
      block.evaluate(points, population.middleRows(j, width));
      for (Index t = 0; t < terms.cols(); ++t) {
        if (kernel.is_linear(t)) continue;
        context.dense->add_product(output(terms.col(t)), 1,
                                   input(block.term(t)),
                                   as_row(ones.data(), width));
      }
    }
    KernelBlock at_mean(context.dense, kernel);
    at_mean.evaluate(points, mean);
    for (Index t = 0; t < terms.cols(); ++t) {
      if (kernel.is_linear(t)) {
        terms.col(t) = static_cast<double>(population.rows()) * at_mean.term(t);
      }
    }
    sums.middleRows(top, height) = terms.lazyProduct(covariance.own);
  };
  parallel_ranges(context, x.rows(), KernelBlock::kRows / 2,
                  pairwise.cost() * population.rows(), sum_rows);
  return sums;
}

}  // namespace plgp

#endif
