// The chance that a sequence of standard normal statistics first leaves its
// bounds at each look, by Armitage, McPherson and Rowe's (1969) recursion.
//
// Each statistic is rho times the one before, plus independent noise of SD
// s = sqrt(1 - rho^2). So its density among the trials still running is the
// last such density, smoothed by that noise and cut at the bounds. The grid
// follows s, which keeps close looks as accurate as distant ones.
#ifndef PLGP_CROSSING_H
#define PLGP_CROSSING_H

#include <algorithm>
#include <cmath>
#include <vector>

namespace plgp {

// A normal has under 1e-17 of its mass beyond this many SDs.
constexpr double kReach = 8.5;

// Eight Gauss-Legendre points integrate a normal to 1e-10 over this many SDs.
constexpr double kPanelWidth = 3;

inline double normal_below(double z) {
  return std::erfc(-z / std::sqrt(2.0)) / 2;
}

// Points in rising order, and the probability that each stands for.
struct Masses {
  std::vector<double> point;
  std::vector<double> mass;
};

// A quadrature rule on (low, high) for a function that is smooth over `scale`.
inline Masses quadrature(double low, double high, double scale) {
  const double node[] = {0.1834346424956498, 0.5255324099163290,
                         0.7966664774136267, 0.9602898564975363};
  const double weight[] = {0.3626837833783620, 0.3137066458778873,
                           0.2223810344533745, 0.1012285362903763};
  Masses rule;
  if (!(high > low)) return rule;
  const int panels =
      static_cast<int>(std::ceil((high - low) / (kPanelWidth * scale)));
  const double half = (high - low) / panels / 2;
  for (int panel = 0; panel < panels; ++panel) {
    const double centre = low + (2 * panel + 1) * half;
    for (int j = 0; j < 8; ++j) {
      const int k = j < 4 ? 3 - j : j - 4;
      rule.point.push_back(centre + (j < 4 ? -half : half) * node[k]);
      rule.mass.push_back(half * weight[k]);
    }
  }
  return rule;
}

// The density at z of rho times a draw from `from`, plus noise of SD s.
inline double smoothed(const Masses& from, double rho, double s, double z) {
  const double root_two_pi = 2.5066282746310002;
  size_t i = std::lower_bound(from.point.begin(), from.point.end(),
                              (z - kReach * s) / rho) -
             from.point.begin();
  double sum = 0;
  for (; i < from.point.size() && rho * from.point[i] < z + kReach * s; ++i) {
    const double gap = (z - rho * from.point[i]) / s;
    sum += from.mass[i] * std::exp(-gap * gap / 2);
  }
  return sum / (s * root_two_pi);
}

struct Crossings {
  std::vector<double> below;
  std::vector<double> above;
};

// `rho[k]`, strictly between 0 and 1, is the correlation of looks k and k + 1.
inline Crossings crossing_chances(const std::vector<double>& lower,
                                  const std::vector<double>& upper,
                                  const std::vector<double>& rho) {
  const size_t looks = upper.size();
  Crossings result{std::vector<double>(looks), std::vector<double>(looks)};
  Masses running{{0}, {1}};
  double carried = 1;
  double s = 1;
  for (size_t k = 0; k < looks; ++k) {
    for (size_t i = 0; i < running.point.size(); ++i) {
      const double mean = carried * running.point[i];
      result.below[k] += running.mass[i] * normal_below((lower[k] - mean) / s);
      result.above[k] += running.mass[i] * normal_below((mean - upper[k]) / s);
    }
    if (k + 1 == looks) break;
    const double next_s = std::sqrt(1 - rho[k] * rho[k]);
    Masses next = quadrature(std::max(lower[k], -kReach),
                             std::min(upper[k], kReach), std::min(s, next_s));
    for (size_t j = 0; j < next.point.size(); ++j) {
      next.mass[j] *= smoothed(running, carried, s, next.point[j]);
    }
    running = next;
    carried = rho[k];
    s = next_s;
  }
  return result;
}

}  // namespace plgp

#endif
