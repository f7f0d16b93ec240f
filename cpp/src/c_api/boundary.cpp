#include "c_api/boundary.hpp"

#include <cstring>

#include "base/memory.hpp"
#include "pvcore/errors.hpp"
#include "pvcore/findings.hpp"
#include "pvcore/io.hpp"

namespace pvcore::c_api {
namespace {

// Of a fixed size, so that a lack of memory can be reported too.
thread_local char message[4096];

constexpr Index kMaxValues = Index{1} << 56;  // so that a size in bytes cannot overflow
constexpr int kMaxThreads = 1024;             // OpenMP ends the process if it cannot start them

struct Cancelled {};

void append(const char* text) noexcept {
  std::strncat(message, text, sizeof message - 1 - std::strlen(message));
}

void add_line(const char* text) noexcept {
  if (message[0]) append("\n");
  append(text);
}

pvcore_status failed(pvcore_status status, const char* cause) noexcept {
  clear_message();
  add_line(cause);
  return status;
}

std::optional<double> unless_zero(double value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

}  // namespace

void clear_message() noexcept { message[0] = '\0'; }

pvcore_status status_of_exception() noexcept try { throw; } catch (const Cancelled&) {
  return failed(PVCORE_CANCELLED, "the call was cancelled");
} catch (const FormatError& error) {
  return failed(PVCORE_BAD_FILE, error.what());
} catch (const SaveConflict& error) {
  return failed(PVCORE_SAVE_CONFLICT, error.what());
} catch (const OverBudget& error) {
  return failed(PVCORE_OUT_OF_MEMORY, error.what());
} catch (const std::invalid_argument& error) {
  return failed(PVCORE_BAD_INPUT, error.what());
} catch (const std::filesystem::filesystem_error& error) {
  return failed(PVCORE_FILE_SYSTEM, error.what());
} catch (const OutOfMemory& error) {
  return failed(PVCORE_OUT_OF_MEMORY, error.what());
} catch (const std::bad_alloc&) {
  return failed(PVCORE_OUT_OF_MEMORY, "the system refused pvcore more memory");
} catch (const std::exception& error) {
  return failed(PVCORE_FAILED, error.what());
} catch (...) {
  return failed(PVCORE_FAILED, "the callback threw an exception");
}

void warn(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) add_line(text.c_str());
}

void warn(const std::vector<InputProblem>& problems, const char* name) {
  for (const InputProblem& problem : problems) {
    add_line(name);
    append(" ");
    append(problem.message.c_str());
  }
}

void warn_if_no_threshold(double threshold) {
  if (threshold == INFINITY)
    add_line("There is no threshold, so nobody is accepted: calibrate first");
}

void warn_of_rate(const Calibration& calibration) {
  warn(rate_warnings(calibration, calibration.far.value_or(0)));
}

Samples samples_from(const pvcore_samples& samples, const char* name) {
  const auto [floats, doubles, rows, cols] = samples;
  require(rows >= 0 && cols > 0 && rows <= kMaxValues / cols, name, " cannot have ", rows,
          " rows and ", cols, " columns");
  require(rows == 0 || !floats != !doubles, name, " must have either floats or doubles");
  return floats ? Samples(floats, rows, cols) : Samples(doubles, rows, cols);
}

Span<const IndexPair> pairs_from(const Index* rows, Index count, const char* name) {
  return array(reinterpret_cast<const IndexPair*>(rows), count, name);
}

std::vector<std::string> texts_from(const char* const* texts, Index count, const char* name) {
  std::vector<std::string> found;
  for (const char* text : array(texts, count, name)) {
    require(text != nullptr, name, "[", found.size(), "] is NULL");
    found.emplace_back(text);
  }
  return found;
}

std::filesystem::path path_from(const char* path) {
  return std::filesystem::u8path(&given(path, "path"));
}

Settings::Settings(const pvcore_options* options) {
  if (!options) return;
  cut.rate = unless_zero(options->false_accept_rate);
  if (options->threshold) cut.threshold = *options->threshold;
  target = {cut.rate, unless_zero(options->p_target), unless_zero(options->confidence)};
  seed = options->seed;
  require(options->n_threads >= 0 && options->n_threads <= kMaxThreads,
          "n_threads must be from 0 to ", kMaxThreads, ", not ", options->n_threads);
  execution.n_threads = options->n_threads;
  execution.memory_mb = unless_zero(options->memory_mb).value_or(execution.memory_mb);
  if (!options->cancel) return;
  execution.poll = [options] {
    if (options->cancel(options->context)) throw Cancelled();
  };
}

void write_verdicts(const Verdicts& verdicts, const std::optional<Calibration>& calibration,
                    const char* name, Span<pvcore_verdict> out) {
  warn(verdicts.problems, name);
  if (!out.empty()) warn_if_no_threshold(verdicts.thresholds[0]);
  // Strangers alone, who leave the slope at 0, say nothing of "same".
  const bool has_odds = calibration && calibration->slope != 0;
  for (Index k = 0; k < out.size(); ++k) {
    const double score = verdicts.scores[k];
    out[k] = {verdicts.accepted[k], verdicts.vouched[k], score, verdicts.thresholds[k], NAN};
    if (has_odds) out[k].probability = verdicts.vouched[k] ? calibration->probability(score) : 0;
  }
}

}  // namespace pvcore::c_api

const char* pvcore_version() { return PVCORE_VERSION; }
const char* pvcore_message() { return pvcore::c_api::message; }
