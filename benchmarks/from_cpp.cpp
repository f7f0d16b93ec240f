// The table's fits and searches from C++, on the files that benchmarks/from_cpp.py leaves in the
// present folder. Prints the least seconds that a run took, and leaves its answer there.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <pvcore/pvcore.hpp>

using namespace pvcore;

namespace {

constexpr int kRuns = 4;

template <class T>
std::vector<T> read(const char* name) {
  std::vector<T> values(std::filesystem::file_size(name) / sizeof(T));
  std::ifstream(name, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

template <class T>
void write(const char* name, const std::vector<T>& values) {
  std::ofstream(name, std::ios::binary)
      .write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

template <class Work>
auto timed(const Work& work) {
  double least = std::numeric_limits<double>::infinity();
  for (int run = 1;; ++run) {
    const auto start = std::chrono::steady_clock::now();
    auto answer = work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
    if (run < kRuns) continue;
    std::cout << least << '\n';
    return answer;
  }
}

void ladf(double C) {
  const auto values = read<double>("samples");
  const auto same = read<std::uint8_t>("same");
  const auto n = static_cast<Index>(same.size());
  const Samples samples(values.data(), 2 * n, static_cast<Index>(values.size()) / (2 * n));
  std::vector<IndexPair> index;
  for (Index k = 0; k < n; ++k) index.push_back({2 * k, 2 * k + 1});
  LadfOptions options;
  options.C = C;
  options.prior = 0.0;
  const LadfResult fit =
      timed([&] { return fit_ladf(Dataset::from_pairs({samples, index}, same), options); });
  std::vector<double> coefficients(n);
  for (std::size_t k = 0; k < fit.dual.keys.size(); ++k) {
    coefficients[fit.dual.keys[k]] = fit.dual.coefficients[k];
  }
  write("coefficients", coefficients);
  save(fit.model, "model.pvc");
}

void ermml(Index steps) {
  const auto values = read<double>("samples");
  const auto identities = read<Index>("identities"), cameras = read<Index>("cameras");
  const auto m = static_cast<Index>(identities.size());
  const Samples samples(values.data(), m, static_cast<Index>(values.size()) / m);
  ErmmlOptions options;
  options.tol = 0;
  options.max_iter = steps;
  const ErmmlResult fit = timed(
      [&] { return fit_ermml(Dataset::from_identities(samples, identities, cameras), options); });
  save(fit.model, "model.pvc");
}

void search(Index k, Index batch) {
  const Gallery gallery = load_gallery("gallery.pvc");
  const auto values = read<float>("queries");
  const Index d = gallery.model().n_features();
  const Samples queries(values.data(), static_cast<Index>(values.size()) / d, d);
  write("ids", timed([&] {
          std::vector<Index> ids;
          for (Index first = 0; first < queries.rows(); first += batch) {
            const SearchResult found = gallery.search(queries.middle_rows(first, batch), k);
            ids.insert(ids.end(), found.ids.begin(), found.ids.end());
          }
          return ids;
        }));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "without-blas") set_blas({});  // as in a build that found none
  std::cout << config().blas << '\n';
  const std::string& work = words.at(1);
  if (work == "ladf") ladf(std::stod(words.at(2)));
  if (work == "ermml") ermml(std::stol(words.at(2)));
  if (work == "search") search(std::stol(words.at(2)), std::stol(words.at(3)));
}
