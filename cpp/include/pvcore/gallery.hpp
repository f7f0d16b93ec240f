// Enrolled samples, and the questions "who is this?" and "is it who they claim?".
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pvcore/decisions.hpp"
#include "pvcore/far_macro.hpp"
#include "pvcore/model.hpp"

namespace pvcore {

/// How a person's score follows from their samples.
enum class Pooling {
  kMax,       ///< The best of the samples' scores.
  kMean,      ///< The mean of the samples' scores.
  kTemplate,  ///< The score of make_template(samples, weights).
};

/// One sample that stands for several of one person: their mean, weighted by their quality. Without
/// weights, or if all are zero, the samples count equally. Any model scores it like a sample.
std::vector<double> make_template(Samples samples, Span<const double> weights = {});

/// Labels are always text. This says what they stand for, and how Python returns them.
enum class LabelType {
  kStrings,
  kIntegers,   ///< In decimal, as std::to_string writes them.
  kUndecided,  ///< Until the first labels are given.
};

/// What else is known of new samples. Each list is empty, or has an item for each sample.
struct Enrolment {
  std::vector<std::string> cameras = {};  ///< For SearchOptions; "" is unknown.
  std::vector<double> weights = {};       ///< For Pooling::kTemplate; 1 by default.
  /// It must be the gallery's, unless that is undecided. By default it is that, or else strings.
  std::optional<LabelType> label_type = {};
};

/// What a search may do besides ranking the samples by their scores.
struct SearchOptions {
  /// Each query's camera, whose samples are left out. Where too few are left, a row ends in ids of
  /// -1 and scores of minus infinity.
  std::optional<std::vector<std::string>> cameras = {};
  /// Rank by the scores of rerank.hpp, to which no threshold applies. The first such search after
  /// a change searches the whole gallery against itself.
  bool rerank = false;
};

/// `k` columns for each query, best first. Equal scores rank by id.
struct SearchResult {
  Index k = 0;
  std::vector<double> scores;
  /// The id of each sample.
  std::vector<Index> ids;
};

/// An enrolled person, with their pooled score against a query.
struct Candidate {
  std::string label;
  double score;
};

/// A threshold, and the evidence behind it.
struct OpenSetThreshold {
  double threshold;
  double far = 0;         ///< The rate for one person that it aims at; 0 if the user gave it.
  Index n_impostors = 0;  ///< That rate is not supported by fewer than 1 / far impostor scores.
};

/// The answers to "who is this?". Each list but the last has an item for each query.
struct Identities {
  std::vector<std::optional<std::string>> labels;  ///< None for a stranger.
  std::vector<double> scores;                      ///< Against the best person.
  double threshold = 0;
  std::vector<InputProblem> problems = {};  ///< Of the queries that no score gets a name.
};

struct GalleryState;

/// Safe to use from several threads: changes wait for searches, and the reverse. A change that
/// throws, even for lack of memory, leaves the gallery as it was. One that comes from the
/// Execution::poll of a search on the same gallery throws std::runtime_error.
class Gallery {
 public:
  /// An empty gallery, with its own copy of `model`. The notes are saved with it.
  explicit Gallery(const Model& model, Pooling pooling = Pooling::kMax,
                   std::map<std::string, std::string> notes = {},
                   LabelType label_type = LabelType::kStrings);
  /// For the library's own use, as is state().
  explicit Gallery(std::unique_ptr<GalleryState> state);
  Gallery(Gallery&&) noexcept;
  Gallery& operator=(Gallery&&) noexcept;
  ~Gallery();

  /// Returns the samples' ids, which count up from 0 and are never reused. A sample without a label
  /// is a person of its own, labelled with its id. A labelled sample that its person has already is
  /// not added again, and gets the id that it has. One that somebody else has throws.
  /// `problems` receives those that were enrolled, but that no decision will rest on.
  std::vector<Index> add(Samples samples, const std::vector<std::string>& labels = {},
                         const Execution& execution = {}, const Enrolment& enrolment = {},
                         std::vector<InputProblem>* problems = nullptr);
  /// Both throw, and remove nothing, if one of those named is not enrolled.
  void remove_ids(Span<const Index> ids);
  void remove_labels(const std::vector<std::string>& labels);
  /// Renaming to a label in use merges two people. Ids stay. The type is as for Enrolment.
  void rename(const std::string& from, const std::string& to,
              std::optional<LabelType> label_type = {});
  /// A new gallery of the same people, samples and ids, which may be saved over this one's file. It
  /// starts with the model's calibration. `problems` is as for `add`, with rows in the order of the
  /// ids. It throws as `samples_of` does.
  Gallery with_model(const Model& model, const Execution& execution = {},
                     std::vector<InputProblem>* problems = nullptr) const;

  /// The number of samples.
  Index size() const;
  std::vector<Index> ids() const;
  /// The label of each of these samples. Throws on an id that is not enrolled.
  std::vector<std::string> labels_of(Span<const Index> ids) const;
  /// Each label once, in the order of their first ids.
  std::vector<std::string> people() const;
  /// A person's samples as they were given, in the order of their ids. Throws if some came from a
  /// file of format 1 or 2 that did not hold them.
  Matrix samples_of(const std::string& label) const;
  /// Whether anyone is enrolled under this label.
  bool contains(const std::string& label) const;
  LabelType label_type() const;
  const Model& model() const;
  Pooling pooling() const;
  /// The caller's own text, which is saved with the gallery.
  std::map<std::string, std::string> notes() const;
  void set_note(const std::string& key, const std::string& value);

  /// The exact best min(k, size()) samples for each query.
  SearchResult search(Samples queries, Index k, const Execution& execution = {},
                      const SearchOptions& options = {}) const;
  /// For each query in turn, the exact best k people by their pooled scores, best first; or all of
  /// them, if there are fewer.
  std::vector<Candidate> best_people(Samples queries, Index k = 1,
                                     const Execution& execution = {}) const;
  /// Each query's pooled score against the person whom it claims to be.
  std::vector<double> claim_scores(Samples queries, const std::vector<std::string>& claims,
                                   const Execution& execution = {}) const;

  /// Names each query's best person, or nobody. By default it names the calibration's `far` of
  /// strangers, or else 1%, at any size of gallery. Throws if no calibration supports that rate.
  Identities identify(Samples queries, const Cut& cut = {}, const Execution& execution = {}) const;
  /// Decides each claim. Every person has a threshold of their own, which passes as many false
  /// claims as the calibrated one does, whatever their number of samples.
  Verdicts verify(Samples queries, const std::vector<std::string>& claims, const Cut& cut = {},
                  const Execution& execution = {}) const;

  /// Calibrates pooled scores on probes that are not themselves enrolled; without labels, each is
  /// another stranger. `far` is the rate at which false claims pass; for strangers alone, 1%.
  /// It and `confidence` (see error_rates.hpp) default to the gallery's last, or the model's.
  /// `problems` receives the probes that were set aside, such as "strangers" who are enrolled.
  /// Probes of a new kind become the usual kind of query. It throws as `calibrate_model` does.
  Decision calibrate(Samples probes, const std::vector<std::string>& labels,
                     std::optional<double> far = {}, const Execution& execution = {},
                     std::optional<double> confidence = {},
                     std::vector<InputProblem>* problems = nullptr);
  /// What `calibrate` last set, if it was called.
  std::optional<Decision> decision() const;
  /// What decisions rest on: the gallery's own calibration, or else the model's.
  std::optional<Calibration> calibration() const;
  /// What `verify` compares each of these people's claim_scores with.
  std::vector<double> claim_thresholds(const std::vector<std::string>& claims, const Cut& cut = {},
                                       const Execution& execution = {}) const;
  /// The one threshold for claim_scores that holds verify's rate over all the enrolled people.
  double threshold() const;
  /// What `identify` compares with, for a share `fpir` of strangers at the gallery's present size.
  OpenSetThreshold open_set_threshold(std::optional<double> fpir = {}) const;

  const GalleryState& state() const { return *state_; }

 private:
  std::unique_ptr<GalleryState> state_;
};

}  // namespace pvcore
