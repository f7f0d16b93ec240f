// Between C and C++: checked arguments on the way in, and a status and a message on the way out.
#pragma once

#include <cmath>
#include <filesystem>

#include "base/checks.hpp"
#include "pvcore/decisions.hpp"
#include "pvcore/error_rates.hpp"
#include "pvcore/pvcore.h"

namespace pvcore::c_api {

void clear_message() noexcept;
/// For use in a catch block.
pvcore_status status_of_exception() noexcept;

/// Every function of the interface runs its work through this.
template <class Work>
pvcore_status guarded(const Work& work) noexcept try {
  clear_message();
  work();
  return PVCORE_OK;
} catch (...) {
  return status_of_exception();
}

void warn(const std::vector<std::string>& texts);
/// `name` is that of the input.
void warn(const std::vector<InputProblem>& problems, const char* name);
void warn_if_no_threshold(double threshold);
/// If the people were too few for the calibration's rate.
void warn_of_rate(const Calibration& calibration);

template <class T>
T& given(T* pointer, const char* name) {
  require(pointer != nullptr, name, " is NULL");
  return *pointer;
}

/// Where a new handle goes. It is NULL until the call has succeeded.
template <class T>
T*& emptied(T** pointer, const char* name) {
  return given(pointer, name) = nullptr;
}

/// The pointer may be NULL if there are no values.
template <class T>
Span<T> array(T* values, Index count, const char* name) {
  require(count >= 0, name, " cannot have ", count, " items");
  return {count ? &given(values, name) : values, count};
}

Samples samples_from(const pvcore_samples& samples, const char* name);
Span<const IndexPair> pairs_from(const Index* rows, Index count, const char* name);
std::vector<std::string> texts_from(const char* const* texts, Index count, const char* name);
std::filesystem::path path_from(const char* path);

/// A pvcore_options, as the library takes it.
struct Settings {
  explicit Settings(const pvcore_options* options);

  Target target;
  Cut cut;
  Execution execution;
  std::uint32_t seed = 0;
};

/// Also warns of the samples that were refused.
void write_verdicts(const Verdicts& verdicts, const std::optional<Calibration>& calibration,
                    const char* name, Span<pvcore_verdict> out);

}  // namespace pvcore::c_api

struct pvcore_model {
  pvcore::Model model;
  std::string summary = {};
  double expected_far = NAN, expected_tar = NAN;
};
