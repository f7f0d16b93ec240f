// A program written against the headers of this release, with its calls spelled as users spell
// them: positional arguments, braced lists and structured bindings. Never edit it to make it pass.
// Its argument is this folder.
#include <cmath>
#include <cstdio>
#include <pvcore/pvcore.hpp>
#include <random>

using namespace pvcore;

namespace {

constexpr Index kRows = 120, kWidth = 6;
int n_failures = 0;

#define EXPECT(condition) \
  if (!(condition)) ++n_failures, std::printf("line %d: %s\n", __LINE__, #condition)

bool near(double a, double b) { return std::abs(a - b) < 1e-6; }

// Rows 2 i and 2 i + 1 show person i.
struct People {
  People() {
    std::mt19937 random(0);
    for (Index i = 0; i < kRows; ++i) {
      ids.push_back(i / 2);
      cameras.push_back(i % 2);
      names.push_back("person " + std::to_string(i / 2));
      for (Index j = 0; j < kWidth; ++j) {
        const double noise = static_cast<double>(random()) / random.max() - 0.5;
        table(i, j) = i % 2 ? table(i - 1, j) + 0.1 * noise : noise;
      }
    }
  }
  Dataset pairs() const { return Dataset::from_identities(table, ids, cameras); }

  Matrix table{kRows, kWidth};
  std::vector<Index> ids, cameras;
  std::vector<std::string> names;
};

void learners(const People& people) {
  const Dataset data = people.pairs();
  const Execution execution{2, 256, {}};
  EXPECT(data.n_same() == 60 && data.n_different() == 60 * 59);
  EXPECT(data.sampled(500, 1, execution).n_different() < data.n_different());

  const LadfOptions options{10,
                            1,
                            1,
                            0.0,
                            Kernel{KernelType::kLinear, 1, 3, 1},
                            false,
                            Loss::kHinge,
                            false,
                            std::nullopt,
                            1e-3,
                            std::nullopt,
                            DualSolution{}};
  const auto [ladf, report, dual] = fit_ladf(data, options, execution);
  EXPECT(report.status == Status::kConverged && report.gap < 0.01 * report.objective);
  EXPECT(data.pair(dual.keys.at(0)).first < kRows);

  ErmmlOptions ermml_options;
  ermml_options.privileged = Privileged{people.table, std::nullopt, 0};
  auto [ermml, stopped, privileged] = fit_ermml(
      data, ermml_options, execution, [](const Progress& now) { return now.iteration < 3; });
  EXPECT(stopped.status == Status::kCancelled && privileged.rows() == kWidth);

  for (const Model& model :
       {ladf, ermml, fit_euclidean(data), fit_cosine(data, execution), fit_kissme(data, 1e-3),
        fit_xqda(data), fit_plda(data, 0, execution)}) {
    EXPECT(evaluate(model, data, execution, kMaxScores).auc() > 0.95);
  }

  const FeatureMap map = fit_whitener(data, {4, Whitening::kWithin, 1, true});
  Matrix white(kRows, output_width(map, kWidth));
  transform(map, people.table, {white.data(), kRows * 4});
  const Model inner = fit_cosine(Dataset::from_identities(white, people.ids));
  EXPECT(near(PairScorer(inner)(Samples(white).row(0), Samples(white).row(2)),
              PairScorer(inner.after(map, kWidth))(data.samples().row(0), data.samples().row(2))));
}

void scores(const People& people) {
  const Samples samples = people.table;
  const Model distance(kWidth, {Term{{Columns{0, 2}}, Distance{}, 1}}, 0.5);
  const double dx = people.table(0, 0) - people.table(3, 0);
  const double dy = people.table(0, 1) - people.table(3, 1), expected = 0.5 - dx * dx - dy * dy;
  const std::vector<IndexPair> index{{0, 3}};
  const Pairs pairs{samples, index};
  EXPECT(near(pair_scores(distance, pairs)[0], expected));
  EXPECT(near(pair_scores(fuse({distance, distance}, {1, 2}, 1), pairs)[0], 3 * expected + 1));

  std::vector<double> matrix(kRows * kRows), gram(1);
  score_matrix(distance, samples, samples, matrix);
  EXPECT(near(matrix[3], expected));
  pair_gram<double>(pairs, pairs, {}, gram);
  EXPECT(gram[0] > 0);

  std::vector<double> query(embedding_width(distance)), item(query.size());
  embed<double>(distance, samples.row(0), Side::kQuery, query);
  embed<double>(distance, samples.row(3), Side::kGallery, item);
  double product = 0;
  for (std::size_t j = 0; j < query.size(); ++j) product += query[j] * item[j];
  EXPECT(near(product, expected));

  const RetrievalLabels labels{people.ids, people.ids, people.cameras, people.cameras};
  const auto [rank, precision, trapezoid] =
      rank_queries(fit_euclidean(people.pairs()), samples, samples, labels)[0];
  EXPECT(rank == 0 && precision == 1 && trapezoid == 1);

  const Roc roc({2, 4}, {1, 3});
  const auto [threshold, rate, tar] = roc.at_far(0);
  EXPECT(near(roc.auc(), 0.75) && threshold == 3.5 && rate == 0 && tar == 0.5);
}

void gallery_and_files(const People& people, const std::filesystem::path& folder) {
  const Samples samples = people.table;
  Model model = fit_euclidean(people.pairs());
  const auto [threshold, calibration] = calibrate(evaluate(model, people.pairs()), 0.01, 0.5);
  model.threshold = threshold;
  model.calibration = calibration;
  model.metadata = {{}, {"no", "yes"}, {{"site", "north"}}};
  EXPECT(calibration.far == 0.01 && calibration.threshold_for(0.1) < threshold);

  Gallery gallery(model, Pooling::kMean, {{"door", "east"}});
  for (Index i = 0; i < kRows; i += 2) gallery.add(samples.row(i), {people.names[i]});
  const auto [k, best_scores, ids] = gallery.search(samples.row(5), 3);
  EXPECT(k == 3 && gallery.labels_of(ids)[0] == "person 2");
  const auto [label, score] = gallery.best_people(samples.row(5))[0];
  EXPECT(near(gallery.claim_scores(samples.row(5), {label})[0], best_scores[0]));
  const auto [open_threshold, rate, n_impostors] = gallery.open_set_threshold(0.1);
  EXPECT(score > open_threshold && rate > 0 && n_impostors > 0);
  gallery.remove_labels({label});

  const Gallery copy = std::get<Gallery>(from_bytes(to_bytes(gallery)));
  EXPECT(copy.size() == 59 && copy.notes().at("door") == "east");
  EXPECT(copy.model().metadata.notes.at("site") == "north");
  EXPECT(load_model(folder / "calibrated.pvc").calibration.has_value());
  EXPECT(load_gallery(folder / "gallery-strings.pvc").size() > 0);
  bool refused = false;
  try {
    from_bytes("not a model");
  } catch (const FormatError&) {
    refused = true;
  }
  EXPECT(refused);
}

}  // namespace

int main(int, char** argv) {
  set_blas({"Eigen", {nullptr, nullptr, nullptr}, {nullptr, nullptr, nullptr}});
  const auto [blas, eigen, instructions, openmp, n_threads] = config();
  EXPECT(blas == "Eigen" && n_threads > 0);
  const People people;
  learners(people);
  scores(people);
  gallery_and_files(people, argv[1]);
  return n_failures > 0;
}
