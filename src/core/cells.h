// Candidates as cells: each unit in each arm.
#ifndef PLGP_CELLS_H
#define PLGP_CELLS_H

#include <vector>

#include "matrix.h"

namespace plgp {

// A row of numbers for each cell: every unit in the first arm, then in the
// second, and so on. Where units are alike, one row per arm stands for all.
class CellTable {
 public:
  CellTable(const Eigen::Map<const Matrix>& values, int arms)
      : values_(values), per_arm_(values.rows() / arms) {}

  bool by_unit() const { return per_arm_ > 1; }
  Index cols() const { return values_.cols(); }

  double operator()(Index unit, int arm, Index column) const {
    return values_(arm * per_arm_ + (by_unit() ? unit : 0), column);
  }

 private:
  Eigen::Map<const Matrix> values_;
  Index per_arm_;
};

struct Units {
  Eigen::Map<const Matrix> x;
  CellTable noise;   // the variance of the cell's outcome about its mean
  CellTable basis;   // h
  CellTable target;  // kbar: the covariance of the cell's g with gbar

  // Entry j of a cell's [h, kbar].
  double entry(Index unit, int arm, Index j) const {
    return j < basis.cols() ? basis(unit, arm, j)
                            : target(unit, arm, j - basis.cols());
  }

  Index entries() const { return basis.cols() + target.cols(); }
  bool entries_by_unit() const { return basis.by_unit() || target.by_unit(); }
};

struct Enrolled {
  std::vector<int> unit;
  std::vector<int> arm;
};

}  // namespace plgp

#endif
