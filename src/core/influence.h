// How the posterior depends on each outcome.
//
// P = A^-1 - A^-1 H S^-1 H' A^-1 is the outcomes' precision with beta
// integrated out. Applying the joint matrix's elimination to Z and undoing the
// whitening gives, column by column: the factors of P's second term, the
// weights c with mean(psi) = c'y, and alpha = P y.
#ifndef PLGP_INFLUENCE_H
#define PLGP_INFLUENCE_H

#include "posterior.h"

namespace plgp {

class Influence {
 public:
  Influence(const Context& context, const Posterior& posterior)
      : p_(posterior.model().coefficients()) {
    const Index n = posterior.size();
    const Matrix reduced = posterior.reduced(p_);
    Matrix z = posterior.whitened().leftCols(n);
    for (Index k = 0; k < p_; ++k) {
      for (Index i = k + 1; i < z.rows(); ++i) {
        z.row(i) -= reduced(i, k) * z.row(k);
      }
      z.row(k) /= std::sqrt(reduced(k, k));
    }
    upper_ = inverse_transpose(context, posterior.factor().topLeftCorner(n, n));
    columns_ = Matrix::Zero(n, z.rows());
    add_product(context, columns_, 1, upper_, z);
  }

  Matrix weights() const {
    return columns_.middleCols(p_, columns_.cols() - p_ - 1);
  }

  Vector alpha() const { return columns_.col(columns_.cols() - 1); }

  // A leave-one-out residual is alpha_i / P_ii, with variance 1 / P_ii.
  Vector precision_diagonal() const {
    Vector diagonal = Vector::Zero(upper_.rows());
    for (Index j = 0; j < upper_.cols(); ++j) {
      diagonal += upper_.col(j).cwiseAbs2();
    }
    for (Index k = 0; k < p_; ++k) diagonal -= columns_.col(k).cwiseAbs2();
    return diagonal;
  }

  Matrix precision(const Context& context) const {
    Matrix precision = upper_square(context, upper_);
    add_product(context, precision, -1, columns_.leftCols(p_),
                columns_.leftCols(p_));
    return precision;
  }

 private:
  Index p_;
  Matrix upper_;
  Matrix columns_;
};

}  // namespace plgp

#endif
