// The posterior of the effect psi = a'beta + gbar, one unit at a time.
//
// With A = K + diag(noise) = L L', whiten each enrolled unit's basis row, its
// covariance with gbar and its outcome: Z = [H, kbar, y]' L^-T. Then keep
//
//            | S0    -a          S0 beta0        |
//   joint =  | .     -var(gbar)  0               |  +  Z Z'.
//            | .     .           beta0' S0 beta0 |
//
// Its first block is beta's precision S. Eliminating that block leaves -Sigma
// (the variance of psi, negated), the mean of psi beside it, and the residual
// sum of squares in the corner. A flat prior is simply S0 = 0.
#ifndef PLGP_POSTERIOR_H
#define PLGP_POSTERIOR_H

#include <cmath>
#include <vector>

#include "covariance.h"

namespace plgp {

struct Model {
  Covariance covariance;
  Matrix basis;     // h(t): arm by coefficient
  Matrix contrast;  // a: coefficient by effect
  Vector prior_mean;
  Vector prior_precision;
  Vector population_variance;  // of each arm's tau, averaged over it

  int arms() const { return covariance.arms(); }
  Index coefficients() const { return basis.cols(); }
  Index effects() const { return contrast.cols(); }
};

struct Units {
  Eigen::Map<const Matrix> x;
  // Unit by arm: the covariance of that arm's tau with its population mean.
  Eigen::Map<const Matrix> overlap;

  // cov(gbar, g) for one effect: arm `effect + 1` less control.
  double target_covariance(Index unit, int arm, Index effect) const {
    const int sign = (arm == effect + 1) - (arm == 0);
    return sign * overlap(unit, arm);
  }
};

struct Enrolled {
  std::vector<int> unit;
  std::vector<int> arm;
};

class Posterior {
 public:
  // `outcome` is null for allocation, which needs none. `room` is for units to
  // be appended.
  Posterior(const Context& context, const Model& model, const Units& units,
            const Enrolled& enrolled, const double* outcome, Index room)
      : model_(model), arm_(enrolled.arm) {
    const Index n = size();
    const Index p = model.coefficients();
    const Index q = model.effects();
    x_.resize(n + room, units.x.cols());
    factor_.resize(n + room, n + room);
    newest_.resize(n + room);
    whitened_.resize(p + q + (outcome != nullptr), n + room);
    for (Index i = 0; i < n; ++i) {
      x_.row(i) = units.x.row(enrolled.unit[i]);
      whitened_.col(i).head(p) = model.basis.row(arm_[i]);
      for (Index e = 0; e < q; ++e) {
        whitened_(p + e, i) =
            units.target_covariance(enrolled.unit[i], arm_[i], e);
      }
      if (outcome) whitened_(p + q, i) = outcome[i];
    }
    MatrixRef lower = factor_.topLeftCorner(n, n);
    // The factorisation works on whole diagonal tiles.
    for (Index j = 0; j < n; ++j) {
      const Index above = std::min(j, tile_side(n));
      lower.col(j).segment(j - above, above).setZero();
    }
    fill_covariance(context, model.covariance, x_.topRows(n), arm_, lower);
    cholesky(context, lower);
    if (n > 0) {
      context.dense->solve(output(whitened_.leftCols(n)), input(lower));
    }
    rewind(n);
  }

  // `w` is the unit's whitened covariances, `variance` its outcome's variance
  // given beta and the others, and `residual` is [h, kbar] - Z w.
  template <typename Row>
  void append(const Units& units, Index unit, int arm, const Row& w,
              double variance, const Vector& residual) {
    if (!(variance > 0)) throw NotPositiveDefinite();
    const Index n = size();
    x_.row(n) = units.x.row(unit);
    for (Index j = 0; j < n; ++j) factor_(n, j) = newest_[j] = w[j];
    newest_unit_ = n;
    factor_(n, n) = std::sqrt(variance);
    whitened_.col(n) = residual / factor_(n, n);
    arm_.push_back(arm);
    include(n);
  }

  // Keeps only the first `n` units.
  void rewind(Index n) {
    arm_.resize(n);
    start_joint();
    for (Index i = 0; i < n; ++i) include(i);
  }

  // Calls visit(n) with the posterior of the first n units, for n = 0 to all.
  void for_each_prefix(const std::function<void(Index)>& visit) {
    start_joint();
    visit(0);
    for (Index i = 0; i < size(); ++i) {
      include(i);
      visit(i + 1);
    }
  }

  // Under a flat prior S is singular while an arm is empty, even though
  // rounding often lets its elimination through.
  bool proper() const {
    return (model_.prior_precision.array() > 0).all() ||
           *std::min_element(count_.begin(), count_.end()) > 0;
  }

  Matrix reduced(Index pivots) const {
    Matrix reduced = joint_;
    eliminate(&reduced, pivots);
    return reduced;
  }

  // With beta integrated out; a flat coefficient has density one.
  double log_marginal() const {
    constexpr double kLogTwoPi = 1.8378770664093453;
    const Index p = model_.coefficients();
    const Matrix m = reduced(p);
    double deviance = m(m.rows() - 1, m.rows() - 1) + size() * kLogTwoPi;
    for (Index i = 0; i < size(); ++i) deviance += 2 * std::log(factor_(i, i));
    for (Index j = 0; j < p; ++j) {
      const double precision = model_.prior_precision[j];
      deviance +=
          std::log(m(j, j)) - (precision > 0 ? std::log(precision) : kLogTwoPi);
    }
    return -deviance / 2;
  }

  // L z, which undoes whitening.
  Vector colour(const Vector& z) const {
    Vector result = Vector::Zero(size());
    for (Index j = 0; j < size(); ++j) {
      result.tail(size() - j) += z[j] * factor_.col(j).segment(j, size() - j);
    }
    return result;
  }

  // L[first + (0..count), <first]. The row just appended has a contiguous copy,
  // as every candidate is about to read it.
  Input factor_rows(Index first, Index count) const {
    return first == newest_unit_ && count == 1
               ? as_row(newest_.data(), first)
               : input(factor_.block(first, 0, count, first));
  }

  const Model& model() const { return model_; }
  Index size() const { return static_cast<Index>(arm_.size()); }
  Index capacity() const { return factor_.rows(); }
  int arm(Index i) const { return arm_[i]; }
  const std::vector<int>& count() const { return count_; }
  const Matrix& x() const { return x_; }
  const Matrix& factor() const { return factor_; }
  const Matrix& whitened() const { return whitened_; }

 private:
  void start_joint() {
    const Index p = model_.coefficients();
    const Index q = model_.effects();
    const Index rows = whitened_.rows();
    joint_ = Matrix::Zero(rows, rows);
    for (Index j = 0; j < p; ++j) {
      joint_(j, j) = model_.prior_precision[j];
      for (Index e = 0; e < q; ++e) joint_(p + e, j) = -model_.contrast(j, e);
      if (rows == p + q) continue;
      joint_(p + q, j) = joint_(j, j) * model_.prior_mean[j];
      joint_(p + q, p + q) += joint_(p + q, j) * model_.prior_mean[j];
    }
    for (Index e = 0; e < q; ++e) {
      for (Index f = e; f < q; ++f) {
        joint_(p + f, p + e) = -model_.population_variance[0];
      }
      joint_(p + e, p + e) -= model_.population_variance[e + 1];
    }
    count_.assign(model_.arms(), 0);
  }

  void include(Index unit) {
    const double* z = &whitened_(0, unit);
    for (Index j = 0; j < joint_.rows(); ++j) {
      for (Index i = j; i < joint_.rows(); ++i) joint_(i, j) += z[i] * z[j];
    }
    ++count_[arm_[unit]];
  }

  const Model& model_;
  std::vector<int> arm_;
  std::vector<int> count_;
  Matrix x_;
  Matrix factor_;
  Vector newest_;
  Index newest_unit_ = -1;
  Matrix whitened_;
  Matrix joint_;
};

}  // namespace plgp

#endif
