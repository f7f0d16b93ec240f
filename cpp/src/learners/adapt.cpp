// Moves a fitted model to another domain, by an affine map in front of it.
#include "base/checks.hpp"
#include "base/loops.hpp"
#include "linalg/outer_products.hpp"
#include "linalg/products.hpp"
#include "linalg/spectral.hpp"
#include "pvcore/adaptation.hpp"

namespace pvcore {
namespace {

void check_domain(Samples samples, Index width, const char* name) {
  check_samples(samples, width, name);
  require(samples.rows() >= 2, name, " needs at least 2 samples, not ", samples.rows());
}

RowVec mean_of(Samples samples) {
  RowVec sum = RowVec::Zero(samples.cols()), row(samples.cols());
  for (Index i = 0; i < samples.rows(); ++i) {
    samples.copy_row(i, row.data());
    sum += row;
  }
  return sum / static_cast<double>(samples.rows());
}

Mat covariance_of(Samples samples, const RowVec& mean, const Execution& execution) {
  const auto deviation = [&](Index i, double* x) {
    samples.copy_row(i, x);
    subtract(x, mean.data(), x, samples.cols());
  };
  const Mat sum = sum_outer_products({samples.rows(), samples.cols(), deviation}, execution);
  return sum / static_cast<double>(samples.rows() - 1);
}

// (C + ridge * mean eigenvalue * I) ^ exponent
Mat ridged_power(const Mat& covariance, double ridge, double exponent, const char* name,
                 const Execution& execution) {
  require(covariance.trace() > 0, "all samples of ", name, " are the same");
  const Spectrum spectrum = eigenpairs(covariance, execution);
  const Vec powers =
      (spectrum.values.cwiseMax(0).array() + ridge * spectrum.values.mean()).pow(exponent);
  const Mat scaled = powers.asDiagonal() * spectrum.vectors;
  return multiply_symmetric(Layout::kAtB, spectrum.vectors, scaled, execution);
}

Model behind(const FeatureMap& map, const Model& model, const Execution& execution) {
  Model moved = model.after(map, model.n_features(), execution);
  moved.calibration.reset();
  moved.training.reset();
  moved.metadata = {model.metadata.columns, model.metadata.labels, {}};
  return moved;
}

}  // namespace

Model adapt(const Model& model, Samples samples, Samples reference,
            const AdaptationOptions& options, const Execution& execution) {
  require_positive(options.ridge, "ridge");
  check_domain(samples, model.n_features(), "X");
  check_domain(reference, model.n_features(), "reference");
  require_matrices(6, model.n_features(), "omit the reference, to match the mean alone", execution);
  const RowVec from = mean_of(samples), to = mean_of(reference);
  const Mat whiten =
      ridged_power(covariance_of(samples, from, execution), options.ridge, -0.5, "X", execution);
  const Mat colour = ridged_power(covariance_of(reference, to, execution), options.ridge, 0.5,
                                  "reference", execution);
  const Projection align{to_matrix(multiply(Layout::kAB, colour, whiten, execution))};
  return behind({Centre{to_vector(from)}, align, Centre{to_vector(-to)}}, model, execution);
}

Model recentre(const Model& model, Samples samples, const Execution& execution) {
  check_domain(samples, model.n_features(), "X");
  require(model.training.has_value(), "this model does not keep the mean of its training ",
          "samples, so it needs a reference: samples from the domain that it was fitted on");
  const RowVec shift = mean_of(samples) - view(model.training->mean);
  return behind({Centre{to_vector(shift)}}, model, execution);
}

}  // namespace pvcore
