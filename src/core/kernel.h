// Kernels on covariates: a list of terms, each a product of leaves.
#ifndef PLGP_KERNEL_H
#define PLGP_KERNEL_H

#include <functional>
#include <vector>

#include "matrix.h"

namespace plgp {

struct Leaf {
  Shape shape;
  double parameter;  // omega, or a Matern's lengthscale
  Index first;       // the columns it reads
  Index width;
  std::function<Matrix(MatrixView, MatrixView)> custom;

  // The kernel depends on distance^2 / parameter^power.
  double power() const { return shape == Shape::kRbf ? 1 : 2; }
};

struct Kernel {
  std::vector<Leaf> leaves;
  std::vector<std::vector<int>> terms;

  bool is_linear(size_t term) const {
    return terms[term].size() == 1 &&
           leaves[terms[term][0]].shape == Shape::kDot;
  }

  // Rough flops per pair of points.
  double cost() const {
    double total = 0;
    for (const Leaf& leaf : leaves) total += 3.0 * leaf.width + 40;
    return total;
  }
};

// Evaluates a kernel between two small sets of points, reusing its storage.
class KernelBlock {
 public:
  // Blocks of about this many rows and columns stay in cache.
  enum : Index { kRows = 240, kColumns = 24 };

  using Values = Eigen::Map<Matrix>;

  KernelBlock(const Dense* dense, const Kernel& kernel)
      : dense_(dense), kernel_(kernel) {}

  void evaluate(MatrixView a, MatrixView b, bool with_slopes = false) {
    rows_ = a.rows();
    cols_ = b.rows();
    const Index layers = 3 * kernel_.leaves.size() + kernel_.terms.size();
    if (storage_.size() < layers * rows_ * cols_) {
      storage_.resize(layers * rows_ * cols_);
    }
    for (size_t l = 0; l < kernel_.leaves.size(); ++l) {
      evaluate_leaf(l, a, b, with_slopes);
    }
    for (size_t t = 0; t < kernel_.terms.size(); ++t) {
      const std::vector<int>& factors = kernel_.terms[t];
      for (size_t f = 1; f < factors.size(); ++f) {
        term(t) = (f == 1 ? leaf(factors[0]) : term(t))
                      .cwiseProduct(leaf(factors[f]));
      }
    }
  }

  Values leaf(size_t l) { return layer(3 * l); }
  // For a radial leaf: squared distances, and its derivative in them.
  Values squared(size_t l) { return layer(3 * l + 1); }
  Values slope(size_t l) { return layer(3 * l + 2); }
  Values term(size_t t) {
    const std::vector<int>& factors = kernel_.terms[t];
    return factors.size() == 1 ? leaf(factors[0])
                               : layer(3 * kernel_.leaves.size() + t);
  }

 private:
  Values layer(size_t index) {
    return {storage_.data() + index * rows_ * cols_, rows_, cols_};
  }

  void evaluate_leaf(size_t l, MatrixView a, MatrixView b, bool with_slopes) {
    const Leaf& spec = kernel_.leaves[l];
    const MatrixView left = a.middleCols(spec.first, spec.width);
    const MatrixView right = b.middleCols(spec.first, spec.width);
    if (spec.shape == Shape::kCustom) {
      leaf(l) = spec.custom(left, right);
    } else if (spec.shape == Shape::kDot) {
      leaf(l).setConstant(spec.parameter);
      dense_->add_product(output(leaf(l)), 1, input(left), input(right));
    } else {
      dense_->distances(output(squared(l)), input(left), input(right));
      const double scale =
          1 / (spec.power() == 1 ? spec.parameter
                                 : spec.parameter * spec.parameter);
      dense_->radial(spec.shape, scale, squared(l).data(), rows_ * cols_,
                     leaf(l).data(), with_slopes ? slope(l).data() : nullptr);
    }
  }

  const Dense* dense_;
  const Kernel& kernel_;
  Vector storage_;
  Index rows_ = 0;
  Index cols_ = 0;
};

// Each term between every point and itself: a row per point.
inline Matrix term_diagonals(const Kernel& kernel, MatrixView x) {
  Matrix terms = Matrix::Ones(x.rows(), kernel.terms.size());
  for (size_t t = 0; t < kernel.terms.size(); ++t) {
    for (const int l : kernel.terms[t]) {
      const Leaf& leaf = kernel.leaves[l];
      const MatrixView columns = x.middleCols(leaf.first, leaf.width);
      if (leaf.shape == Shape::kCustom) {
        terms.col(t).array() *=
            leaf.custom(columns, columns).diagonal().array();
      } else if (leaf.shape == Shape::kDot) {
        Vector norms = Vector::Constant(x.rows(), leaf.parameter);
        for (Index k = 0; k < leaf.width; ++k) {
          norms += columns.col(k).cwiseAbs2();
        }
        terms.col(t).array() *= norms.array();
      }
    }
  }
  return terms;
}

}  // namespace plgp

#endif
