// The per-pick loops: choosing units from a pool, and arms for given units.
#ifndef PLGP_ALLOCATE_H
#define PLGP_ALLOCATE_H

#include <vector>

#include "lookahead.h"

namespace plgp {

struct Trial {
  const Model& model;
  const Units& units;
  const Policy& policy;
  Enrolled live;  // assigned and not lost
  Matrix count;   // arm by stratum, lost units too
};

// Arms for the given units, in order.
inline std::vector<Pick> assign_arms(const Context& context, const Trial& trial,
                                     const std::vector<int>& order,
                                     const double* uniform) {
  const Index steps = order.size();
  Randomiser randomiser(trial.policy, trial.count);
  std::vector<Pick> picks;
  Posterior posterior(context, trial.model, trial.units, trial.live, nullptr,
                      steps);
  // Small groups catch up by a matrix product, and go singly only within.
  constexpr Index kGroup = 48;
  for (Index first = 0; first < steps; first += kGroup) {
    const Index last = std::min(steps, first + kGroup);
    Tile tile(context, posterior, trial.units,
              {order.begin() + first, order.begin() + last});
    for (Index i = first; i < last; ++i) {
      picks.push_back(
          enrol(&tile, order[i], uniform[i], &posterior, &randomiser));
    }
    context.poll();
  }
  return picks;
}

inline int take_at_random(std::vector<int>* free, double uniform) {
  const auto chosen =
      free->begin() + static_cast<Index>(uniform * free->size());
  const int unit = *chosen;
  free->erase(chosen);
  return unit;
}

// Random arms for `steps` of the units: the first ones, or random ones if there
// are uniforms for that.
inline std::vector<Pick> allocate_at_random(const Policy& policy,
                                            const Matrix& count,
                                            std::vector<int> units, Index steps,
                                            const Uniforms& uniforms) {
  Randomiser randomiser(policy, count);
  std::vector<Pick> picks;
  for (Index i = 0; i < steps; ++i) {
    const int unit =
        uniforms.unit ? take_at_random(&units, uniforms.unit[i]) : units[i];
    picks.push_back(draw_arm(unit, randomiser.random_arms(unit, nullptr),
                             uniforms.arm[i], &randomiser));
  }
  return picks;
}

// Picks `steps` units from `free`, which is ascending, and their arms.
// `progress` is told how many are done.
inline std::vector<Pick> pick_units(
    const Context& context, const Trial& trial, std::vector<int> free,
    Index steps, const Uniforms& uniforms,
    const std::function<void(Index)>& progress) {
  Randomiser randomiser(trial.policy, trial.count);
  Posterior posterior(context, trial.model, trial.units, trial.live, nullptr,
                      steps);
  Candidates pool(context, posterior, trial.units, free);
  Lookahead lookahead(context, trial.units, free.size());
  std::vector<Pick> picks;
  for (Index i = 0; i < steps; ++i) {
    int unit = 0;
    if (picks_at_random(posterior, randomiser)) {
      unit = take_at_random(&free, uniforms.unit[i]);
    } else {
      unit = pool.best(posterior, randomiser, uniforms.unit[i]);
      lookahead.prepare(unit, {uniforms.unit + i, uniforms.arm + i}, steps - i,
                        randomiser, &posterior, &pool);
    }
    picks.push_back(enrol(pool.tile_of(unit), unit, uniforms.arm[i], &posterior,
                          &randomiser));
    lookahead.check(picks.back(), posterior.size() - 1, &pool);
    progress(i + 1);
  }
  return picks;
}

}  // namespace plgp

#endif
