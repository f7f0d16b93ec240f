// A Voucher's findings among served samples or pairs.
#include "pvcore/input_checks.hpp"

#include <map>

#include "base/checks.hpp"
#include "model/vouching.hpp"

namespace pvcore {
namespace {

// A wrong scale or offset affects every row, so a few microseconds' worth of them will show it.
constexpr Index kMaxCheckedValues = 1 << 16, kMinCheckedRows = 64;
constexpr Index kNamedRows = 5;

/// Rows of a table, or pairs of them.
struct Input {
  Samples samples;
  const Span<const IndexPair>* pairs = nullptr;

  Index size() const { return pairs ? pairs->size() : samples.rows(); }
  int n_sides() const { return pairs ? 2 : 1; }
  Index row(Index place, int side) const {
    if (!pairs) return place;
    const Index row = side ? (*pairs)[place].second : (*pairs)[place].first;
    require(row >= 0 && row < samples.rows(), "pair ", place, " refers to row ", row, " of ",
            samples.rows());
    return row;
  }
};

InputProblem::Kind kind_of(const Fault& fault) {
  using Kind = InputProblem::Kind;
  return fault.kind == Fault::kZero     ? Kind::kZero
         : fault.kind == Fault::kLength ? Kind::kLength
                                        : Kind::kPosition;
}

/// The first fault of its kind, and all the places that have that kind.
struct Finding {
  Fault fault;
  std::vector<Index> places = {};
};

std::vector<InputProblem> problems_of(Voucher voucher, const Input& input, bool quickly) {
  const Samples samples = input.samples;
  require(samples.cols() == voucher.width(), "the samples have ", samples.cols(),
          " features, but the model expects ", voucher.width());
  const Index n = input.size();
  const Index n_spaced = std::min(n, std::max(kMinCheckedRows, kMaxCheckedValues / samples.cols()));
  std::map<InputProblem::Kind, Finding> findings;
  std::vector<Index> batches[2];  // Each side of the pairs may have a source of its own.
  // Where rows recur, each is judged once.
  std::vector<bool> is_sound(n * input.n_sides() > samples.rows() ? samples.rows() : 0);
  for (Index place = 0, n_taken = 0; place < n; ++place) {
    const bool is_spaced = n_taken < n_spaced && place == n_taken * n / n_spaced;
    n_taken += is_spaced;
    for (int side = 0; side < input.n_sides(); ++side) {
      const Index row = input.row(place, side);
      std::optional<Fault> fault;
      if (is_sound.empty() || !is_sound[row]) {
        if (quickly && !is_spaced && !is_zero_row(samples, row)) continue;
        fault = voucher.fault_of(samples, row);
      }
      if (fault) {
        auto& places = findings.try_emplace(kind_of(*fault), Finding{*fault}).first->second.places;
        if (places.empty() || places.back() != place) places.push_back(place);
        continue;
      }
      if (!is_sound.empty()) is_sound[row] = true;
      if (is_spaced) batches[side].push_back(row);
    }
  }

  std::vector<InputProblem> problems;
  for (auto& [kind, finding] : findings) {
    const std::string where = " in " + named(input.pairs ? "pair" : "row", finding.places);
    problems.push_back({kind, std::move(finding.places), voucher.describe(finding.fault, where)});
  }
  for (const std::vector<Index>& batch : batches) {
    const std::optional<Fault> fault = voucher.fault_of_batch(samples, batch);
    if (!fault) continue;
    // The rows that were named are only the most extreme of such a batch.
    problems.resize(findings.count(InputProblem::Kind::kZero));
    problems.push_back({kind_of(*fault), {}, voucher.describe(*fault, "")});
    break;
  }
  return problems;
}

}  // namespace

std::vector<InputProblem> input_problems(const Model& model, Samples samples, bool quickly) {
  return problems_of(Voucher(model), {samples}, quickly);
}

std::vector<InputProblem> input_problems(const Model& model, const Pairs& pairs, bool quickly) {
  return problems_of(Voucher(model), {pairs.samples, &pairs.index}, quickly);
}

std::vector<InputProblem> input_problems(Voucher voucher, Samples samples) {
  return problems_of(std::move(voucher), {samples}, false);
}

std::vector<std::uint8_t> vouched_despite(const std::vector<InputProblem>& problems, Index count) {
  std::vector<std::uint8_t> vouched(count, true);
  for (const InputProblem& problem : problems) {
    if (problem.rows.empty()) vouched.assign(count, false);
    for (const Index row : problem.rows) vouched[row] = false;
  }
  return vouched;
}

bool are_of_a_new_kind(const std::vector<InputProblem>& problems, Index count) {
  Index n_unusual = 0, n_zero = 0;
  for (const InputProblem& problem : problems) {
    if (problem.rows.empty()) return true;
    (problem.kind == InputProblem::Kind::kZero ? n_zero : n_unusual) += length(problem.rows);
  }
  return 2 * n_unusual > count - n_zero;
}

std::string named(const char* noun, const std::vector<Index>& places,
                  const std::vector<std::string>& names) {
  std::string text = std::string(noun) + (length(places) > 1 ? "s " : " ");
  for (Index k = 0; k < std::min(length(places), kNamedRows); ++k) {
    text += k ? ", " : "";
    text += names.empty() ? std::to_string(places[k]) : "'" + names.at(places[k]) + "'";
  }
  const Index more = length(places) - kNamedRows;
  return more > 0 ? text + " and " + std::to_string(more) + " more" : text;
}

}  // namespace pvcore
