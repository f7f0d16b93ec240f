#include "gallery/code_scan.hpp"

#include <cstring>

// MinGW's GCC does not align the stack for vectors of 32 bytes.
#if defined(__x86_64__) && !defined(_WIN32)
#include <immintrin.h>
#define PVCORE_AVX2 __attribute__((target("avx2")))
#define PVCORE_VNNI __attribute__((target("avx512f,avx512vnni")))
#elif defined(_M_X64) && defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define PVCORE_AVX2
#elif defined(__aarch64__) && defined(__ARM_FEATURE_DOTPROD)
#include <arm_neon.h>
#define PVCORE_ARM_DOT
#elif defined(__aarch64__) && defined(__linux__) && !defined(__clang__)
#include <arm_neon.h>
#include <sys/auxv.h>
#define PVCORE_ARM_DOT __attribute__((target("arch=armv8.2-a+dotprod")))
#endif

// Sums stay in registers only if the loops over them are unrolled.
#ifdef __GNUC__
#define PVCORE_UNROLLED _Pragma("GCC unroll 16")
#else
#define PVCORE_UNROLLED
#endif

namespace pvcore {
namespace {

constexpr Index kPanelStep = kPanelQueries * kStepFeatures;
constexpr Index kAhead = 4096;  // A rough scan waits for memory, and so asks for the next page.
constexpr std::uint8_t kMiddleHalves = 0x88;

template <int kQueryCount, bool kReadsLow>
GroupHit* scan_plainly(const CodedRows& rows, Index first, Index end, const CodedQueries& queries,
                       GroupHit* hit) {
  for (Index group = first; group < end; ++group) {
    std::int32_t sums[kQueryCount][kStepBytes] = {};
    for (Index step = 0; step < rows.n_steps; ++step) {
      const Index at = (group * rows.n_steps + step) * kStepBytes;
      std::int16_t a[kStepBytes], b[kStepBytes];
      for (Index i = 0; i < kStepBytes; ++i) {
        const int high = rows.high[at + i], low = kReadsLow ? rows.low[at + i] : kMiddleHalves;
        a[i] = static_cast<std::int8_t>((high & 0xF0) | (low & 0x0F));
        b[i] = static_cast<std::int8_t>(high << 4 | low >> 4);
      }
      for (int q = 0; q < kQueryCount; ++q) {
        const std::int8_t* own = queries.codes + step * kPanelStep + q * kStepFeatures;
        std::int16_t for_a[8], for_b[8];  // of two entries, to fill a vector
        for (int j = 0; j < 8; ++j) for_a[j] = own[j % 4], for_b[j] = own[4 + j % 4];
        for (Index i = 0; i < kStepBytes; i += 8) {
#pragma omp simd
          for (int j = 0; j < 8; ++j) {
            sums[q][i + j] += static_cast<std::int16_t>(a[i + j] * for_a[j] + b[i + j] * for_b[j]);
          }
        }
      }
    }
    for (int q = 0; q < kQueryCount; ++q) {
      *hit = {{}, group, q, 0};
      for (Index i = 0, row = group * kGroupRows; i < kGroupRows; ++i, ++row) {
        for (int j = 0; j < 4; ++j) hit->sums[i] += sums[q][4 * i + j];
        const float product = queries.scales[q] * static_cast<float>(hit->sums[i]);
        const float most =
            rows.selves[row] + rows.scales[row] * product + queries.norms[q] * rows.errors[row];
        hit->mask |= unsigned{most >= queries.bars[q]} << i;
      }
      hit += hit->mask != 0;
    }
  }
  return hit;
}

[[maybe_unused]] std::int32_t four_codes(const std::int8_t* codes) {
  std::int32_t word;
  std::memcpy(&word, codes, sizeof word);
  return word;
}

#ifdef PVCORE_VNNI

// The instruction takes one side unsigned. So each entry's codes are raised by 128, and the sums
// start at -128 times the query's total.
template <int kQueryCount, bool kReadsLow>
PVCORE_VNNI GroupHit* scan_by_vnni(const CodedRows& rows, Index first, Index end,
                                   const CodedQueries& queries, GroupHit* hit) {
  constexpr int kSelect = 0xCA;  // the second operand where the first is set, and else the third
  constexpr __mmask16 kAll = 0xFFFF;  // GCC 12 warns falsely of the forms without a mask
  const __m512i upper = _mm512_set1_epi8(static_cast<char>(0xF0));
  const __m512i eights = _mm512_set1_epi8(static_cast<char>(kMiddleHalves));
  for (Index group = first; group < end; ++group) {
    __m512i sums[kQueryCount];
    PVCORE_UNROLLED
    for (int q = 0; q < kQueryCount; ++q) sums[q] = _mm512_set1_epi32(-128 * queries.totals[q]);
    const std::int8_t* codes = queries.codes;
    const Index start = group * rows.n_steps * kStepBytes, stop = start + rows.n_steps * kStepBytes;
    for (Index at = start; at < stop; at += kStepBytes, codes += kPanelStep) {
      if (!kReadsLow) prefetch(rows.high + at, 1, kAhead);
      const __m512i high = _mm512_xor_si512(_mm512_loadu_si512(rows.high + at), eights);
      const __m512i low = kReadsLow ? _mm512_loadu_si512(rows.low + at) : eights;
      const __m512i a = _mm512_ternarylogic_epi32(upper, high, low, kSelect);
      const __m512i b = _mm512_ternarylogic_epi32(upper, _mm512_maskz_slli_epi32(kAll, high, 4),
                                                  _mm512_maskz_srli_epi32(kAll, low, 4), kSelect);
      PVCORE_UNROLLED
      for (int q = 0; q < kQueryCount; ++q) {
        const std::int8_t* own = codes + q * kStepFeatures;
        sums[q] = _mm512_dpbusd_epi32(sums[q], a, _mm512_set1_epi32(four_codes(own)));
        sums[q] = _mm512_dpbusd_epi32(sums[q], b, _mm512_set1_epi32(four_codes(own + 4)));
      }
    }
    const Index row = group * kGroupRows;
    const __m512 scales = _mm512_loadu_ps(rows.scales + row),
                 selves = _mm512_loadu_ps(rows.selves + row),
                 errors = _mm512_loadu_ps(rows.errors + row);
    PVCORE_UNROLLED
    for (int q = 0; q < kQueryCount; ++q) {
      const __m512 products = _mm512_maskz_cvtepi32_ps(kAll, sums[q]) * queries.scales[q];
      const __m512 most = selves + scales * products + errors * queries.norms[q];
      const unsigned mask = _mm512_cmp_ps_mask(most, _mm512_set1_ps(queries.bars[q]), _CMP_GE_OQ);
      if (mask == 0) continue;
      _mm512_storeu_si512(hit->sums, sums[q]);
      hit->group = group, hit->query = q, hit->mask = mask;
      ++hit;
    }
  }
  return hit;
}

#endif
#ifdef PVCORE_AVX2

PVCORE_AVX2 inline __m256i joined_halves(__m256i upper, __m256i lower) {
  const __m256i mask = _mm256_set1_epi8(0x0F);
  return _mm256_or_si256(_mm256_andnot_si256(mask, upper), _mm256_and_si256(mask, lower));
}

// The entry's signs move to the query. Then no sum of two products exceeds 16 bits.
PVCORE_AVX2 inline __m256i add_products(__m256i sums, __m256i entries, const std::int8_t* query) {
  const __m256i signed_query = _mm256_sign_epi8(_mm256_set1_epi32(four_codes(query)), entries);
  const __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(entries), signed_query);
  return _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
}

// There are registers for half a group and half a panel. Each half of a group is a hit of its own.
template <int kQueryCount, bool kReadsLow>
PVCORE_AVX2 GroupHit* scan_by_avx2(const CodedRows& rows, Index first, Index end,
                                   const CodedQueries& queries, GroupHit* hit) {
  constexpr int kAtOnce = kQueryCount > 1 ? 8 : 1, kLanes = 8;
  for (Index row = first * kGroupRows; row < end * kGroupRows; row += kLanes) {
    const Index group = row / kGroupRows, lane = row % kGroupRows;
    for (int base = 0; base < kQueryCount; base += kAtOnce) {
      __m256i sums[kAtOnce] = {};
      for (Index step = 0; step < rows.n_steps; ++step) {
        const Index at = (group * rows.n_steps + step) * kStepBytes + 4 * lane;
        if (!kReadsLow) prefetch(rows.high + at, 1, kAhead);
        const __m256i high = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(rows.high + at));
        const __m256i low =
            kReadsLow ? _mm256_loadu_si256(reinterpret_cast<const __m256i*>(rows.low + at))
                      : _mm256_set1_epi8(static_cast<char>(kMiddleHalves));
        const __m256i a = joined_halves(high, low);
        const __m256i b = joined_halves(_mm256_slli_epi32(high, 4), _mm256_srli_epi32(low, 4));
        PVCORE_UNROLLED
        for (int q = 0; q < kAtOnce; ++q) {
          const std::int8_t* own = queries.codes + step * kPanelStep + (base + q) * kStepFeatures;
          sums[q] = add_products(add_products(sums[q], a, own), b, own + 4);
        }
      }
      PVCORE_UNROLLED
      for (int i = 0; i < kAtOnce; ++i) {
        const int q = base + i;
        __m256 most = _mm256_mul_ps(_mm256_cvtepi32_ps(sums[i]), _mm256_set1_ps(queries.scales[q]));
        most = _mm256_add_ps(_mm256_loadu_ps(rows.selves + row),
                             _mm256_mul_ps(_mm256_loadu_ps(rows.scales + row), most));
        most = _mm256_add_ps(most, _mm256_mul_ps(_mm256_loadu_ps(rows.errors + row),
                                                 _mm256_set1_ps(queries.norms[q])));
        const unsigned mask =
            _mm256_movemask_ps(_mm256_cmp_ps(most, _mm256_set1_ps(queries.bars[q]), _CMP_GE_OQ));
        if (mask == 0) continue;
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(hit->sums + lane), sums[i]);
        hit->group = group, hit->query = q, hit->mask = mask << lane;
        ++hit;
      }
    }
  }
  return hit;
}

bool has_avx2() {
#ifdef _MSC_VER
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const bool system_keeps_registers = (basic[2] >> 27 & 1) && (_xgetbv(0) & 6) == 6;
  return system_keeps_registers && (extended[1] >> 5 & 1);
#else
  return __builtin_cpu_supports("avx2");
#endif
}

#endif
#ifdef PVCORE_ARM_DOT

// A group takes four vectors, so there are registers for a quarter of a panel.
template <int kQueryCount, bool kReadsLow>
PVCORE_ARM_DOT GroupHit* scan_by_arm_dot(const CodedRows& rows, Index first, Index end,
                                         const CodedQueries& queries, GroupHit* hit) {
  constexpr int kAtOnce = kQueryCount > 1 ? 4 : 1, kLanes = 4, kParts = kGroupRows / kLanes;
  const uint32x4_t lane_bits = {1, 2, 4, 8};
  for (Index group = first; group < end; ++group) {
    for (int base = 0; base < kQueryCount; base += kAtOnce) {
      int32x4_t sums[kAtOnce][kParts] = {};
      for (Index step = 0; step < rows.n_steps; ++step) {
        PVCORE_UNROLLED
        for (int part = 0; part < kParts; ++part) {
          const Index at = (group * rows.n_steps + step) * kStepBytes + 4 * kLanes * part;
          const uint8x16_t high = vld1q_u8(rows.high + at);
          const uint8x16_t low = kReadsLow ? vld1q_u8(rows.low + at) : vdupq_n_u8(kMiddleHalves);
          const int8x16_t a = vreinterpretq_s8_u8(vbslq_u8(vdupq_n_u8(0xF0), high, low));
          const int8x16_t b = vreinterpretq_s8_u8(vsriq_n_u8(vshlq_n_u8(high, 4), low, 4));
          PVCORE_UNROLLED
          for (int q = 0; q < kAtOnce; ++q) {
            const int8x8_t own =
                vld1_s8(queries.codes + step * kPanelStep + (base + q) * kStepFeatures);
            sums[q][part] = vdotq_lane_s32(vdotq_lane_s32(sums[q][part], a, own, 0), b, own, 1);
          }
        }
      }
      PVCORE_UNROLLED
      for (int i = 0; i < kAtOnce; ++i) {
        const int q = base + i;
        hit->group = group, hit->query = q, hit->mask = 0;
        PVCORE_UNROLLED
        for (int part = 0; part < kParts; ++part) {
          const Index row = group * kGroupRows + kLanes * part;
          const float32x4_t products = vmulq_n_f32(vcvtq_f32_s32(sums[i][part]), queries.scales[q]);
          const float32x4_t most = vld1q_f32(rows.selves + row) +
                                   vld1q_f32(rows.scales + row) * products +
                                   vmulq_n_f32(vld1q_f32(rows.errors + row), queries.norms[q]);
          const uint32x4_t reached = vcgeq_f32(most, vdupq_n_f32(queries.bars[q]));
          hit->mask |= vaddvq_u32(vandq_u32(reached, lane_bits)) << kLanes * part;
          vst1q_s32(hit->sums + kLanes * part, sums[i][part]);
        }
        hit += hit->mask != 0;
      }
    }
  }
  return hit;
}

bool has_arm_dot() {
#ifdef __ARM_FEATURE_DOTPROD
  return true;
#else
  return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#endif
}

#endif

}  // namespace

#define PVCORE_SCANS(name, scan) {name, scan<1, false>, scan<1, true>, scan<kPanelQueries, true>}

std::vector<CodeScans> available_code_scans() {
  std::vector<CodeScans> scans{PVCORE_SCANS("plain", scan_plainly)};
#ifdef PVCORE_AVX2
  if (has_avx2()) scans.push_back(PVCORE_SCANS("AVX2", scan_by_avx2));
#endif
#ifdef PVCORE_VNNI
  if (__builtin_cpu_supports("avx512vnni")) scans.push_back(PVCORE_SCANS("VNNI", scan_by_vnni));
#endif
#ifdef PVCORE_ARM_DOT
  if (has_arm_dot()) scans.push_back(PVCORE_SCANS("Arm dot product", scan_by_arm_dot));
#endif
  return scans;
}

}  // namespace pvcore
