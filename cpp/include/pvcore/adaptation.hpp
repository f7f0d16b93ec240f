// Adaptation to other cameras or domains, from samples without identities.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pvcore/model.hpp"

namespace pvcore {

/// A sample x from cameras[k] becomes (x - row k of means) / row k of scales.
struct CameraScaler {
  std::vector<std::string> cameras;
  Matrix means;
  Matrix scales;
  std::vector<std::string> columns = {};  ///< Feature names, or none.
};

/// `cameras` names the camera, or any other kind of domain, of each sample.
CameraScaler fit_camera_scaler(Samples samples, const std::vector<std::string>& cameras);
/// Fills `out` row by row. Throws on a camera that the scaler was not fitted on.
void standardise(const CameraScaler& scaler, Samples samples,
                 const std::vector<std::string>& cameras, Span<double> out);
/// Throws if the members do not fit together, or a value is not finite.
void check_scaler(const CameraScaler& scaler);

/// Writes the file that Python's CameraScaler reads, whole or not at all.
void save_camera_scaler(const CameraScaler& scaler, const std::filesystem::path& path);
/// Reads a scaler that C++ or Python saved.
CameraScaler load_camera_scaler(const std::filesystem::path& path);

/// The settings of `adapt`.
struct AdaptationOptions {
  /// Added to the eigenvalues of both covariances, as a multiple of their mean. Much of a
  /// covariance comes from the people who happen to be in the sample, so it is matched only in
  /// part.
  double ridge = 3;
};

/// `model`, for the domain of `samples`: it first maps them to the mean and covariance of
/// `reference`, which is from the domain that it was fitted on (CORAL; Sun, Feng and Saenko, 2016).
/// The result keeps the threshold, but not the calibration.
Model adapt(const Model& model, Samples samples, Samples reference,
            const AdaptationOptions& options = {}, const Execution& execution = {});

/// The same for the mean alone, which needs no reference. Throws if the model has no
/// `training` statistics.
Model recentre(const Model& model, Samples samples, const Execution& execution = {});

}  // namespace pvcore
