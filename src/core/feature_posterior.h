// The posterior of a large trial, through the weights u of its features, in
// time that is linear in its units.
//
// With W = [H, y], D = diag(noise) and M = Phi' D^-1 W, the weights have
// covariance P = (prior^-1 + Phi' D^-1 Phi)^-1 given beta. By Woodbury's
// identity W' A^-1 W = W' D^-1 W - M' P M, and a cell's residual is its entries
// less phi' E, for E = P M. A target c'u has the column -P c in E.
#ifndef PLGP_FEATURE_POSTERIOR_H
#define PLGP_FEATURE_POSTERIOR_H

#include <vector>

#include "features.h"
#include "scores.h"

namespace plgp {

// Some enrolled units of one arm: their places among all, and their units.
struct Run {
  int arm;
  std::vector<Index> place;
  std::vector<int> unit;
};

inline std::vector<Run> runs_by_arm(const Enrolled& enrolled, int arms) {
  std::vector<Run> runs;
  for (int t = 0; t < arms; ++t) {
    for (size_t i = 0; i < enrolled.unit.size(); ++i) {
      if (enrolled.arm[i] != t) continue;
      if (runs.empty() || runs.back().arm != t ||
          runs.back().unit.size() == KernelBlock::kRows) {
        runs.push_back({t, {}, {}});
      }
      runs.back().place.push_back(i);
      runs.back().unit.push_back(enrolled.unit[i]);
    }
  }
  return runs;
}

class FeaturePosterior : public Joint {
 public:
  FeaturePosterior(const Context& context, const Model& model,
                   const Units& units, const Enrolled& enrolled,
                   const double* outcome, const Features& features)
      : Joint(model, units, outcome != nullptr),
        dense_(context.dense),
        features_(features),
        outcome_(outcome),
        runs_(runs_by_arm(enrolled, model.arms())) {
    const Index size = features.size();
    Matrix precision = features.prior(context);
    log_determinant_ = invert(context, &precision);
    Matrix m = Matrix::Zero(precision.rows(), rows());
    for (int t = 0; t < model.arms(); ++t) {
      const Matrix gram = arm_gram(context, t);
      const Index first = features.first_of(t);
      precision.block(first, first, size, size) +=
          gram.topLeftCorner(size, size);
      m.middleRows(first, size) +=
          gram.bottomLeftCorner(rows(), size).transpose();
      joint_ += gram.bottomRightCorner(rows(), rows());
    }
    log_determinant_ += invert(context, &precision);
    covariance_.swap(precision);
    m.middleCols(model.coefficients(), model.targets()) =
        -features.target(context);
    const Matrix by_row = m.transpose();
    explained_ = Matrix::Zero(rows(), m.rows());
    add_product(context, explained_, 1, by_row, covariance_);
    add_product(context, joint_, -1, explained_, by_row);
    for (size_t i = 0; i < enrolled.unit.size(); ++i) {
      count_in(enrolled.unit[i], enrolled.arm[i]);
      log_determinant_ +=
          std::log(units.noise(enrolled.unit[i], enrolled.arm[i], 0));
    }
  }

  // Given beta, each row's covariance between its g in two arms.
  Vector covariances(MatrixView phi, int s, int t) const {
    Matrix product = Matrix::Zero(phi.rows(), phi.cols());
    dense_->add_product(
        output(product), 1, input(phi),
        input(covariance_.block(features_.first_of(s), features_.first_of(t),
                                phi.cols(), phi.cols())));
    Vector result = Vector::Zero(phi.rows());
    for (Index j = 0; j < phi.cols(); ++j) {
      result += product.col(j).cwiseProduct(phi.col(j));
    }
    return result;
  }

  // Takes phi' E from some cells' entries, which leaves their residuals.
  void subtract_explained(MatrixView phi, int arm, MatrixRef entries) const {
    dense_->add_product(
        output(entries), -1, input(phi),
        input(explained_.middleCols(features_.first_of(arm), phi.cols())));
  }

  // As `Posterior::append()`, for a unit with the features `phi`.
  void append(int unit, int arm, const Vector& phi, double variance,
              const Vector& residual) {
    if (!(variance > 0)) throw NotPositiveDefinite();
    newest_ = Vector::Zero(covariance_.rows());
    dense_->add_product(
        output(newest_), 1 / std::sqrt(variance),
        input(covariance_.middleCols(features_.first_of(arm), phi.size())),
        as_row(phi.data(), phi.size()));
    newest_z_ = residual / std::sqrt(variance);
    dense_->subtract_outer(output(covariance_), newest_.data(), newest_.data());
    const Vector negated = -newest_z_;
    dense_->subtract_outer(output(explained_), negated.data(), newest_.data());
    include(newest_z_.data(), unit, arm);
  }

  // For the unit last appended: each row's entry of w, and its column of Z.
  Vector newest_w(MatrixView phi, int arm) const {
    Vector w = Vector::Zero(phi.rows());
    dense_->add_product(output(w), 1, input(phi),
                        as_row(&newest_[features_.first_of(arm)], phi.cols()));
    return w;
  }
  const Vector& newest_z() const { return newest_z_; }

  double log_marginal() const { return Joint::log_marginal(log_determinant_); }

  // A^-1 [H, kbar, y], and the diagonal of A^-1.
  void solve_units(const Context& context, Matrix* solved,
                   Vector* diagonal) const {
    solved->resize(size(), rows());
    diagonal->resize(size());
    parallel_for(context, runs_.size(), run_cost(), [&](Index r) {
      const Run& run = runs_[r];
      const Matrix phi = features_of(run);
      const Vector variance = covariances(phi, run.arm, run.arm);
      Matrix residual = entries_of(run);
      subtract_explained(phi, run.arm, residual);
      for (Index i = 0; i < phi.rows(); ++i) {
        const double noise = units_.noise(run.unit[i], run.arm, 0);
        solved->row(run.place[i]) = residual.row(i) / noise;
        (*diagonal)[run.place[i]] = (1 - variance[i] / noise) / noise;
      }
    });
  }

  const Features& features() const { return features_; }

 private:
  // In place. Returns the log determinant.
  static double invert(const Context& context, Matrix* a) {
    cholesky(context, *a);
    const double log_determinant = 2 * a->diagonal().array().log().sum();
    *a = upper_square(context, inverse_transpose(context, *a));
    return log_determinant;
  }

  double run_cost() const {
    return 3 * Index{KernelBlock::kRows} * features_.cost();
  }

  Matrix features_of(const Run& run) const {
    return features_.at(dense_,
                        gather(units_, run.unit.data(), run.unit.size()));
  }

  // [h, 0, y].
  Matrix entries_of(const Run& run) const {
    Matrix entries = Matrix::Zero(run.unit.size(), rows());
    for (Index i = 0; i < entries.rows(); ++i) {
      for (Index j = 0; j < model_.coefficients(); ++j) {
        entries(i, j) = units_.basis(run.unit[i], run.arm, j);
      }
      if (outcome_) entries(i, rows() - 1) = outcome_[run.place[i]];
    }
    return entries;
  }

  // The lower triangle of [Phi, W]' D^-1 [Phi, W], over an arm's units.
  Matrix arm_gram(const Context& context, int arm) const {
    // A fixed number of partial sums keeps the result the same on any threads.
    constexpr Index kSums = 4;
    constexpr Index kPanel = 96;
    const Index width = features_.size() + rows();
    std::vector<Matrix> sums(kSums, Matrix::Zero(width, width));
    const auto add_run = [&](const Run& run, Matrix* sum) {
      Matrix columns(width, run.unit.size());
      columns << features_of(run).transpose(), entries_of(run).transpose();
      for (Index i = 0; i < columns.cols(); ++i) {
        columns.col(i) /= std::sqrt(units_.noise(run.unit[i], arm, 0));
      }
      for (Index j = 0; j < width; j += kPanel) {
        const Index count = std::min(kPanel, width - j);
        dense_->add_product(output(sum->block(j, j, width - j, count)), 1,
                            input(columns.bottomRows(width - j)),
                            input(columns.middleRows(j, count)));
      }
    };
    std::vector<const Run*> own;
    for (const Run& run : runs_) {
      if (run.arm == arm) own.push_back(&run);
    }
    const Index count = own.size();
    for (Index first = 0; first < count; first += 8 * kSums) {
      parallel_for(context, kSums, run_cost(), [&](Index s) {
        for (Index r = first + s; r < std::min(count, first + 8 * kSums);
             r += kSums) {
          add_run(*own[r], &sums[s]);
        }
      });
    }
    for (Index s = 1; s < kSums; ++s) sums[0] += sums[s];
    return sums[0];
  }

  const Dense* dense_;
  const Features& features_;
  const double* outcome_;
  std::vector<Run> runs_;
  double log_determinant_ = 0;  // of A
  Matrix covariance_;           // P
  Matrix explained_;            // E'
  Vector newest_;
  Vector newest_z_;
};

// Row by arm: the surfaces' posterior means at some units, from the enrolled
// units' `alpha`. The weights' mean is prior Phi' alpha.
inline Matrix feature_surfaces(const Context& context, const Features& features,
                               const Units& units, const Enrolled& enrolled,
                               int arms, const double* alpha,
                               const std::vector<int>& members) {
  const Index size = features.size();
  const std::vector<Run> runs = runs_by_arm(enrolled, arms);
  Matrix parts = Matrix::Zero(size, runs.size());
  const double run_cost = Index{KernelBlock::kRows} * features.cost();
  parallel_for(context, runs.size(), run_cost, [&](Index r) {
    const Run& run = runs[r];
    const Matrix phi = features.at(
        context.dense, gather(units, run.unit.data(), run.unit.size()));
    Vector own(phi.rows());
    for (Index i = 0; i < own.size(); ++i) own[i] = alpha[run.place[i]];
    parts.col(r) = phi.transpose().lazyProduct(own);
  });
  const Matrix prior = features.prior(context);
  Vector sums = Vector::Zero(prior.rows());
  for (size_t r = 0; r < runs.size(); ++r) {
    sums.segment(features.first_of(runs[r].arm), size) += parts.col(r);
  }
  Matrix weights(arms, size);
  for (int t = 0; t < arms; ++t) {
    weights.row(t) = sums.transpose().lazyProduct(
        prior.middleCols(features.first_of(t), size));
  }
  Matrix surfaces = Matrix::Zero(members.size(), arms);
  parallel_ranges(
      context, members.size(), KernelBlock::kRows, features.cost(),
      [&](Index first, Index count) {
        const Matrix phi =
            features.at(context.dense, gather(units, &members[first], count));
        context.dense->add_product(output(surfaces.middleRows(first, count)), 1,
                                   input(phi), input(weights));
      });
  return surfaces;
}

}  // namespace plgp

#endif
