// Trains a model on some people, sets its threshold on others, and saves it.
#include <cstdio>
#include <pvcore/pvcore.hpp>

#include "table.hpp"

pvcore::Dataset all_pairs(pvcore::Samples samples, const std::vector<std::string>& names) {
  std::map<std::string, pvcore::Index> numbers;
  std::vector<pvcore::Index> identities;
  for (const std::string& name : names) {
    identities.push_back(numbers.emplace(name, numbers.size()).first->second);
  }
  return pvcore::Dataset::from_identities(samples, identities);
}

pvcore::Model train(const Table& table) {
  const pvcore::Samples raw = table.samples();
  const pvcore::FeatureMap whitener = pvcore::fit_whitener(all_pairs(raw, table.names));
  pvcore::Matrix white(raw.rows(), pvcore::output_width(whitener, raw.cols()));
  pvcore::transform(whitener, raw, {white.data(), white.rows() * white.cols()});

  const pvcore::LadfResult fit = pvcore::fit_ladf(all_pairs(white, table.names));
  if (fit.report.status != pvcore::Status::kConverged) std::puts("the fit did not converge");
  return fit.model.after(whitener, raw.cols());  // The saved model takes raw features.
}

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: train TRAINING.txt HELD_OUT.txt MODEL.pvc");
  const Table training = read_table(argv[1]), held_out = read_table(argv[2]);
  pvcore::Model model = train(training);

  const pvcore::Dataset others = all_pairs(held_out.samples(), held_out.names);
  pvcore::calibrate_model(model, others, {/*far=*/0.01});
  pvcore::save(model, argv[3]);

  std::printf("EER %.4f\nthreshold %.17g\n", pvcore::evaluate(model, others).eer(),
              model.threshold);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
