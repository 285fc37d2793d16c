// The per-pick loops: choosing units from a pool, and arms for given units.
#ifndef PLGP_ALLOCATE_H
#define PLGP_ALLOCATE_H

#include <limits>
#include <vector>

#include "candidates.h"

namespace plgp {

struct Pick {
  int unit;
  int arm;
  double probability;
  double gain;  // NaN where it is undefined or not computed
};

// Every step gets both, used or not, so batches split anywhere alike.
struct Uniforms {
  const double* unit;
  const double* arm;
};

struct Trial {
  const Model& model;
  const Units& units;
  const Rule& rule;
  Enrolled live;  // assigned and not lost
  Matrix count;   // arm by stratum, lost units too
};

inline Pick draw_arm(int unit, const PerArm& p, double uniform,
                     Policy* policy) {
  const int arm = policy->draw(p, uniform);
  policy->record(unit, arm);
  return {unit, arm, p[arm], std::numeric_limits<double>::quiet_NaN()};
}

inline bool picks_at_random(const Posterior& posterior, const Policy& policy) {
  return policy.starting() || !posterior.proper();
}

// Draws an arm for a member of the tile, and enrols it.
inline Pick enrol(Tile* tile, int unit, double uniform, Posterior* posterior,
                  Policy* policy) {
  tile->update(*posterior);
  const Index row = tile->row_of(unit);
  const int arms = posterior->model().arms();
  PerArm gain;
  gain.fill(std::numeric_limits<double>::quiet_NaN());
  if (posterior->proper()) {
    tile->gains(posterior->reduced(posterior->whitened().rows()), row, 1,
                Eigen::Map<Matrix>(gain.data(), 1, arms));
  }
  PerArm score = gain;
  for (int t = 0; t < arms; ++t) score[t] *= policy->weight(unit, t);
  const PerArm p = picks_at_random(*posterior, *policy)
                       ? policy->random_arms(unit, &posterior->count())
                       : policy->coin_arms(unit, score.data(), 1);
  Pick pick = draw_arm(unit, p, uniform, policy);
  pick.gain = gain[pick.arm];
  tile->enrol(row, pick.arm, posterior);
  return pick;
}

// Arms for the given units, in order.
inline std::vector<Pick> assign_arms(const Context& context, const Trial& trial,
                                     const std::vector<int>& order,
                                     const double* uniform) {
  const Index steps = order.size();
  Policy policy(trial.rule, trial.count);
  std::vector<Pick> picks;
  if (!trial.rule.uses_gain) {
    for (const int unit : order) {
      picks.push_back(draw_arm(unit, policy.random_arms(unit, nullptr),
                               *uniform++, &policy));
    }
    return picks;
  }
  Posterior posterior(context, trial.model, trial.units, trial.live, nullptr,
                      steps);
  // Small groups catch up by a matrix product, and go singly only within.
  constexpr Index kGroup = 48;
  for (Index first = 0; first < steps; first += kGroup) {
    const Index last = std::min(steps, first + kGroup);
    Tile tile(context, posterior, trial.units,
              {order.begin() + first, order.begin() + last});
    for (Index i = first; i < last; ++i) {
      picks.push_back(enrol(&tile, order[i], uniform[i], &posterior, &policy));
    }
    context.poll();
  }
  return picks;
}

inline int take_at_random(std::vector<int>* free, double uniform) {
  const auto chosen = free->begin() + static_cast<Index>(uniform * free->size());
  const int unit = *chosen;
  free->erase(chosen);
  return unit;
}

// On a large pool a pick is bound by reading every candidate's w. So the next
// picks are guessed, by running the rule on the leading candidates alone, and
// their entries of w computed in one pass. The real search still covers the
// whole pool: a wrong guess costs time and changes nothing.
class Lookahead {
 public:
  Lookahead(const Context& context, const Units& units, Index pool_size)
      : context_(context), units_(units), pool_size_(pool_size) {}

  // Call after the search for `unit`, before it is enrolled.
  void prepare(int unit, const Uniforms& uniforms, Index steps_left,
               Policy policy, Posterior* posterior, Candidates* pool) {
    const Index n = posterior->size();
    const Index scouts = std::min<Index>(pool_size_ / 20, 960);
    constexpr Index kFitsInCache = 500000;
    if (hits_ < guesses_.size() || pool_size_ * n < kFitsInCache ||
        scouts < 2 * kDeepest || n < resume_at_ || steps_left < 4) {
      return;
    }
    const Index depth = std::min(depth_, steps_left - 1);
    std::vector<int> members = pool->leaders(scouts);
    const auto place = std::lower_bound(members.begin(), members.end(), unit);
    if (place == members.end() || *place != unit) members.insert(place, unit);
    Candidates leaders(context_, *posterior, units_, members);
    guesses_.clear();
    hits_ = 0;
    for (Index i = 0; i < depth; ++i) {
      if (i > 0) unit = leaders.best(*posterior, policy, uniforms.unit[i]);
      guesses_.push_back(enrol(leaders.tile_of(unit), unit, uniforms.arm[i],
                               posterior, &policy));
    }
    pool->prefetch(*posterior);
    posterior->rewind(n);
  }

  // Call once the pick is enrolled, as the posterior's unit number `n`.
  void check(const Pick& pick, Index n, Candidates* pool) {
    if (hits_ == guesses_.size()) return;
    const Pick& guess = guesses_[hits_];
    if (guess.unit == pick.unit && guess.arm == pick.arm) {
      if (++hits_ < guesses_.size()) return;
      depth_ = std::min<Index>(2 * depth_, kDeepest);
      pause_ = 1;
      return;
    }
    pool->forget_from(n);
    depth_ = std::max<Index>(hits_ + hits_ / 2, 4);
    // Where guesses keep failing, try less and less often.
    pause_ = hits_ < 3 ? 2 * pause_ : 1;
    resume_at_ = n + pause_;
    guesses_.resize(hits_);
  }

 private:
  enum : Index { kDeepest = 48 };

  const Context& context_;
  const Units& units_;
  Index pool_size_;
  std::vector<Pick> guesses_;
  size_t hits_ = 0;
  Index depth_ = 8;
  Index pause_ = 1;
  Index resume_at_ = 0;
};

// Picks `steps` units from `free`, which is ascending, and their arms.
// `progress` is told how many are done.
inline std::vector<Pick> pick_units(
    const Context& context, const Trial& trial, std::vector<int> free,
    Index steps, const Uniforms& uniforms,
    const std::function<void(Index)>& progress) {
  if (!trial.rule.uses_gain) {
    std::vector<int> order;
    for (Index i = 0; i < steps; ++i) {
      order.push_back(take_at_random(&free, uniforms.unit[i]));
    }
    return assign_arms(context, trial, order, uniforms.arm);
  }
  Policy policy(trial.rule, trial.count);
  Posterior posterior(context, trial.model, trial.units, trial.live, nullptr,
                      steps);
  Candidates pool(context, posterior, trial.units, free);
  Lookahead lookahead(context, trial.units, free.size());
  std::vector<Pick> picks;
  for (Index i = 0; i < steps; ++i) {
    int unit = 0;
    if (picks_at_random(posterior, policy)) {
      unit = take_at_random(&free, uniforms.unit[i]);
    } else {
      unit = pool.best(posterior, policy, uniforms.unit[i]);
      lookahead.prepare(unit, {uniforms.unit + i, uniforms.arm + i}, steps - i,
                        policy, &posterior, &pool);
    }
    picks.push_back(
        enrol(pool.tile_of(unit), unit, uniforms.arm[i], &posterior, &policy));
    lookahead.check(picks.back(), posterior.size() - 1, &pool);
    progress(i + 1);
  }
  return picks;
}

}  // namespace plgp

#endif
