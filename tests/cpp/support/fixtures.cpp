#include "support/fixtures.hpp"

#include <random>

namespace pvcore::testing {
namespace {

Matrix symmetric_pattern(Index side, Index seed) {
  Matrix matrix = pattern(side, side, seed);
  for (Index i = 0; i < side; ++i) {
    for (Index j = 0; j < i; ++j) matrix(i, j) = matrix(j, i);
  }
  return matrix;
}

Term kernel_term(KernelType type, Form form) {
  return {{KernelValues{{type, 0.25, 2, 1.5}, full_model_samples(2, 7)}}, std::move(form), 0.5};
}

NamedLearner ladf_learner(const char* name, void (*choose)(LadfOptions&)) {
  LadfOptions options;
  options.C = 0.1;
  choose(options);
  return {name, [options](const Dataset& data, const Execution& execution) {
            return fit_ladf(data, options, execution).model;
          }};
}

Model ermml_plus_model(const Dataset& data, const Execution& execution) {
  const Matrix extra = pattern(data.samples().rows(), 2, 1);
  ErmmlOptions options;
  options.privileged = Privileged{extra, {}, 0};
  return fit_ermml(data, options, execution).model;
}

}  // namespace

People::People(Index n_people, Index per_person, Index n_features, unsigned seed)
    : samples(n_people * per_person, n_features) {
  std::mt19937 random(seed);
  const auto draw = [&] { return static_cast<double>(random()) / 0x1p31 - 1; };
  std::vector<double> centre(n_features);
  for (Index row = 0; row < samples.rows(); ++row) {
    identities.push_back(row / per_person);
    cameras.push_back(row % 2);
    if (row % per_person == 0) std::generate(centre.begin(), centre.end(), draw);
    for (Index j = 0; j < n_features; ++j) samples(row, j) = centre[j] + (j % 2 ? 2 : 0.3) * draw();
    for (Index other = 0; other < row; ++other) {
      index.push_back({other, row});
      same.push_back(identities[other] == identities[row]);
    }
  }
}

std::vector<std::string> People::names() const {
  std::vector<std::string> result;
  for (const Index identity : identities) result.push_back("p" + std::to_string(identity));
  return result;
}

void People::rescale(double scale, double offset) {
  for (double& value : Span<double>(samples.data(), samples.rows() * samples.cols())) {
    value = scale * value + offset;
  }
}

Matrix pattern(Index rows, Index cols, Index seed) {
  Matrix matrix(rows, cols);
  std::mt19937 random(static_cast<unsigned>(seed));
  for (Index i = 0; i < rows * cols; ++i) {
    matrix.data()[i] = static_cast<double>(random() % 33) / 16 - 1;
  }
  return matrix;
}

std::vector<double> values_of(Samples samples) {
  std::vector<double> values(samples.rows() * samples.cols());
  for (Index i = 0; i < samples.rows(); ++i)
    samples.copy_row(i, values.data() + i * samples.cols());
  return values;
}

Model euclidean_model(Index n_features) { return Model(n_features, {Term{{}, Distance{}, 1}}); }

Matrix full_model_samples(Index rows, Index seed) {
  Matrix samples = pattern(rows, kWidth, seed);
  for (Index i = 0; i < rows * kWidth; ++i) samples.data()[i] += 1;
  return samples;
}

Model full_model() {
  const Quadratic dense{symmetric_pattern(2, 2), symmetric_pattern(2, 3), {0.5, -0.25}};
  const SparseQuadratic sparse{{-1, 0.5}, {{0, 1}, {1, 1}}, {0.75, -0.5}, {0.125, 1}};
  const FeatureMap whiten{Columns{1, 3}, Centre{{1, 0.5, 0.25}}, Projection{pattern(2, 3, 1)},
                          UnitLength{}};
  Model model(
      kWidth,
      {Term{whiten, dense, 2}, kernel_term(KernelType::kLinear, Distance{}),
       kernel_term(KernelType::kRbf, sparse), kernel_term(KernelType::kPoly, InnerProduct{}),
       kernel_term(KernelType::kChi2, Distance{})},
      -0.75);
  model.threshold = 1.25;
  model.calibration = Calibration{2, -1, 0.25, 0.125, 16, {0, 1, 2, 16}, {3, 2, 1.25, -4}};
  model.metadata = {{"a", "b", "", "h\xC3\xB6he"}, {"no", "yes"}, {{"by", "test"}, {"for", "v1"}}};
  return model;
}

SearchOptions from_camera(const std::string& camera) { return {std::vector{camera}}; }

Gallery full_gallery() {
  Gallery gallery(full_model(), Pooling::kMean, {{"site", "north"}});
  gallery.add(full_model_samples(4, 11), {"ann", "bo", "ann", "cy"});
  gallery.add(full_model_samples(1, 12));
  gallery.remove_labels({"bo"});
  gallery.calibrate(full_model_samples(3, 13), {"ann", "cy", "stranger"}, 0.25);
  return gallery;
}

Model normalised_model() {
  const Model plain(kWidth, {Term{{Columns{0, 2}}, Distance{}, 1}});
  const Model once = cohort_normalised(plain, full_model_samples(4, 21), 3);
  const Model twice = cohort_normalised(once, full_model_samples(3, 22), 3);
  Model model = fuse({plain, once, twice}, {1, 0.5, 0.25}, 0.125);
  model.threshold = 1.5;
  model.calibration = full_model().calibration;
  model.calibration->curve = RateCurve{0.75, 5, 10, {1, 0.125, 0.0078125}, {-4, 1.5, 6}};
  model.training = TrainingStatistics{{1, 0.5, 1.5, 1}, {2, 1.5, 4}, {1, 2, 8}};
  return model;
}

Gallery template_gallery() {
  Gallery gallery(normalised_model(), Pooling::kTemplate, {}, LabelType::kIntegers);
  gallery.add(full_model_samples(3, 23), {"7", "-1", "7"}, {}, {{"gate", "", "hall"}, {1, 2, 0.5}});
  gallery.add(std::vector<double>(kWidth, 0), {"7"});
  return gallery;
}

std::vector<NamedLearner> all_learners() {
  using Data = const Dataset&;
  using How = const Execution&;
  return {
      {"Euclidean", fit_euclidean},
      {"cosine", fit_cosine},
      {"KISSME", [](Data data, How how) { return fit_kissme(data, 0, how); }},
      {"XQDA", [](Data data, How how) { return fit_xqda(data, {}, how); }},
      {"PLDA", [](Data data, How how) { return fit_plda(data, 0, how); }},
      {"ERMML", [](Data data, How how) { return fit_ermml(data, {}, how).model; }},
      {"ERMML+", ermml_plus_model},
      ladf_learner("LADF", [](LadfOptions&) {}),
      ladf_learner("LADF, log loss", [](LadfOptions& options) { options.loss = Loss::kLog; }),
      ladf_learner("LADF, semidefinite", [](LadfOptions& options) { options.semidefinite = true; }),
      ladf_learner("LADF, low rank",
                   [](LadfOptions& options) {
                     options.loss = Loss::kLog;
                     options.prior = 0;
                     options.rank = 2;
                   }),
      ladf_learner("LADF, RBF",
                   [](LadfOptions& options) {
                     options.C = 10;
                     options.kernel.type = KernelType::kRbf;
                     options.auto_gamma = true;
                   }),
  };
}

}  // namespace pvcore::testing
