// Build this with other -m flags than the library's. It uses the Eigen templates that the library
// uses, so it would crash if the linker merged the two sets.
#if defined(_OPENMP) || defined(__NO_MATH_ERRNO__) && !defined(__APPLE__) || defined(Eigen) || \
    defined(EIGEN_DONT_PARALLELIZE) || __has_include("base/checks.hpp")
#error "a compile flag has leaked from pvcore"
#endif

#include <Eigen/Core>
#include <cstdio>
#include <pvcore/pvcore.hpp>

int main() {
  using Table = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Table people = Table::Random(60, 21), mixing = Table::Random(21, 21);
  const Table samples = Table(people.replicate(2, 1) + 0.3 * Table::Random(120, 21)) * mixing;
  std::vector<pvcore::Index> identities;
  for (int row = 0; row < 120; ++row) identities.push_back(row % 60);

  const auto data = pvcore::Dataset::from_identities(samples, identities);
  const double auc = pvcore::evaluate(pvcore::fit_kissme(data), data).auc();
  const pvcore::Config config = pvcore::config();
  std::printf("AUC %.4f; products by %s; Eigen %s; %s; %s OpenMP\n", auc, config.blas.c_str(),
              config.eigen_version.c_str(), config.instruction_set.c_str(),
              config.openmp ? "with" : "without");
  return auc > 0.99 ? 0 : 1;
}
