// Fits a verifier on some people, saves it, and tests it on others.
#include <cstdio>
#include <pvcore/pvcore.hpp>

#include "table.hpp"

pvcore::Dataset all_pairs(const Table& table) {
  std::map<std::string, pvcore::Index> numbers;
  std::vector<pvcore::Index> identities;
  for (const std::string& name : table.names) {
    identities.push_back(numbers.emplace(name, numbers.size()).first->second);
  }
  return pvcore::Dataset::from_identities(table.samples(), identities);
}

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: train TRAINING.txt HELD_OUT.txt MODEL.pvc");
  const Table training = read_table(argv[1]), held_out = read_table(argv[2]);
  pvcore::VerifierOptions options;
  options.target.false_accept_rate = 0.01;
  const pvcore::Model model = pvcore::fit_verifier(all_pairs(training), options).model;
  pvcore::save(model, argv[3]);
  std::printf("EER %.4f\nthreshold %.17g\n", pvcore::evaluate(model, all_pairs(held_out)).eer(),
              model.threshold);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
