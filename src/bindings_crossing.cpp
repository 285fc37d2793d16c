// The call from R for group-sequential chances, which needs no posterior.
#include <Rcpp/Lightest>

#include "core/crossing.h"

// [[Rcpp::export(rng = false)]]
SEXP cpp_crossing_chances(std::vector<double> lower, std::vector<double> upper,
                          std::vector<double> rho) {
  const plgp::Crossings chances = plgp::crossing_chances(lower, upper, rho);
  return Rcpp::List::create(Rcpp::Named("below") = chances.below,
                            Rcpp::Named("above") = chances.above);
}
