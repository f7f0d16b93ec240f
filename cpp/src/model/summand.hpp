// What an Encoder needs from each summand of a model's score.
#pragma once

#include <memory>

#include "model/workspace.hpp"

namespace pvcore {

/// How a summand joins the two samples of a pair.
enum class Coupling {
  kDistance,      ///< -|z(x) - z(y)|^2
  kInnerProduct,  ///< z(x) . z(y)
  kGeneral,       ///< self(x) + self(y) + left(x) . z(y)
};

class Summand {
 public:
  virtual ~Summand() = default;

  virtual Coupling coupling() const = 0;
  virtual Index width() const = 0;
  virtual MapCost cost() const = 0;
  virtual void map(const MatView& samples, MatRef z, Workspace& workspace) const = 0;

  /// Both are for Coupling::kGeneral only. This one adds weight * self(z) to `self`.
  virtual void add_self(const MatView& z, double weight, double* self, Workspace&) const = 0;
  virtual void fill_left(const MatView& z, MatRef left) const = 0;
};

/// Without the term's weight. The term must outlive it.
std::shared_ptr<const Summand> summand_of(const Term& term, Index n_features);

}  // namespace pvcore
