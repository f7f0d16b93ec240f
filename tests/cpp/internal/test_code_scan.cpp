// Every instruction set of this processor, against the definition in code_scan.hpp.
#include <doctest/doctest.h>

#include <map>
#include <random>

#include "gallery/code_scan.hpp"

using namespace pvcore;

TEST_CASE("each instruction set's scans find the rows and the sums of the definition") {
  constexpr Index kRows = 4 * kGroupRows, kSteps = 5, kFeatures = kSteps * kStepFeatures;
  std::mt19937 random(0);
  int entries[kRows][kFeatures], asked[kPanelQueries][kFeatures];
  std::vector<std::uint8_t> high(kRows * kFeatures / 2), low(high.size());
  std::vector<std::int8_t> codes(kPanelQueries * kFeatures);
  std::vector<std::int32_t> totals(kPanelQueries);
  for (Index j = 0; j < kFeatures; ++j) {
    const Index step = j / kStepFeatures, place = j % kStepFeatures;
    for (Index i = 0; i < kRows; ++i) {  // Some rows and queries have the largest products.
      const int code = i % 7 == 0   ? -128
                       : i % 7 == 1 ? 127
                                    : static_cast<int>(random() % 256) - 128;
      const Index at = (i / kGroupRows * kSteps + step) * kStepBytes + i % kGroupRows * 4 + j % 4;
      high[at] |= place < 4 ? code & 0xF0 : (code & 0xF0) >> 4;
      low[at] |= place < 4 ? code & 0x0F : (code & 0x0F) << 4;
      entries[i][j] = code;
    }
    for (Index q = 0; q < kPanelQueries; ++q) {
      asked[q][j] = q == 1 ? -127 : q == 2 ? 127 : static_cast<int>(random() % 255) - 127;
      codes[(step * kPanelQueries + q) * kStepFeatures + place] = asked[q][j];
      totals[q] += asked[q][j];
    }
  }
  // Small whole numbers, so that no order of rounding matters.
  const auto numbers = [&](int least, int count) {
    std::vector<float> values(kRows);
    for (float& value : values) value = static_cast<float>(least + random() % count);
    return values;
  };
  const auto scales = numbers(1, 3), selves = numbers(0, 50000), errors = numbers(0, 300);
  const auto query_scales = numbers(1, 2), norms = numbers(0, 300), bars = numbers(0, 100000);
  const CodedRows rows{high.data(),   low.data(),    kSteps,
                       scales.data(), selves.data(), errors.data()};
  const CodedQueries queries{codes.data(), totals.data(), query_scales.data(), norms.data(),
                             bars.data()};

  for (const CodeScans& scans : available_code_scans()) {
    for (const CodeScan scan : {scans.rough, scans.one, scans.panel}) {
      INFO(std::string(scans.name));
      std::map<std::pair<Index, Index>, int> expected, found;
      for (Index q = 0; q < (scan == scans.panel ? kPanelQueries : 1); ++q) {
        for (Index i = kGroupRows; i < kRows; ++i) {
          int sum = 0;
          for (Index j = 0; j < kFeatures; ++j) {
            sum += asked[q][j] * (scan == scans.rough ? (entries[i][j] & ~15) + 8 : entries[i][j]);
          }
          const float most = selves[i] + scales[i] * query_scales[q] * sum + norms[q] * errors[i];
          if (most >= bars[q]) expected[{q, i}] = sum;
        }
      }
      std::vector<GroupHit> hits(2 * 3 * kPanelQueries);
      hits.resize(scan(rows, 1, 4, queries, hits.data()) - hits.data());
      for (const GroupHit& hit : hits) {
        for (Index i = 0; i < kGroupRows; ++i) {
          if (hit.mask >> i & 1) found[{hit.query, hit.group * kGroupRows + i}] = hit.sums[i];
        }
      }
      CHECK(expected.size() > 3);
      CHECK(bool(found == expected));
    }
  }
}
