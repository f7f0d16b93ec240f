// What candidates are made of. Each call makes new objects: keep one to share its work.
#pragma once

#include "choice/candidate.hpp"

namespace pvcore::actions {

/// Of features. Most networks give no more, and a wider cohort or PLDA costs more than all the
/// rest.
constexpr Index kWidestEmbedding = 1024;

/// The training samples' principal components, at a fixed scale. New people lose their part outside
/// the training span. So must a fold's held-out people, or the threshold would be misplaced.
Actions reduce(Index n_components);
Actions whiten(const WhitenerOptions& options);
Actions unit_length();
/// Into the space of the metric before it.
Actions into_metric();
/// After PLDA, the directions that tell people apart best, with PLDA's score in those.
Actions strongest(Index count);
/// What all students share; and after it, one student's outputs. student.hpp explains the settings.
/// By default the ridge follows the numbers of features and samples.
Actions regress();
Actions student(double trust, double floor, std::optional<double> ridge = {});

/// It learns nothing, so no training sample is mapped.
Actions cosine(const char* name = "cosine");
/// The cosine if the stage has unit length, and otherwise the distance.
Actions cosine_or_distance();
/// What shrunk PLDAs share; and after it, one of them.
Actions scatters();
Actions shrunk_plda(double evidence);
/// At unit length, where this ridge is in mean variances.
Actions plda(double ridge);
/// Steps of LADF on blocks, from the model before it.
Actions correct(Index steps);
/// The same, at that model's mean and deviation.
Actions correct_at_its_scale(Index steps);
/// The model before it, with a mean of 0 and a deviation of 1 on different pairs.
Actions standardise();
/// The model before it, against a cohort. A fit draws one, from its training samples alone.
Actions normalise(Index cohort_size);

Actions learn(std::string name, LearnerKind kind,
              std::function<Model(const Dataset&, const Execution&)> fit);
Actions own(const OwnLearner& learner, LearnerKind kind = LearnerKind::kAny);

}  // namespace pvcore::actions
