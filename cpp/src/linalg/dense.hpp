// Eigen's types as the core uses them, and their bridges to the public arrays.
#pragma once

#include <Eigen/Core>
#include <limits>
#include <vector>

#include "pvcore/matrix.hpp"

namespace pvcore {

template <class T>
using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using DenseRef = Eigen::Ref<Dense<T>, 0, Eigen::OuterStride<>>;
template <class T>
using DenseView = Eigen::Ref<const Dense<T>, 0, Eigen::OuterStride<>>;

template <class T>
using Column = Eigen::Matrix<T, Eigen::Dynamic, 1>;

using Mat = Dense<double>;
using MatRef = DenseRef<double>;
using MatView = DenseView<double>;
using Vec = Eigen::VectorXd;
using RowVec = Eigen::RowVectorXd;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Of the heavy products only. What goes in and comes out is double either way.
enum class Precision { kSingle, kDouble };

inline Eigen::Map<const Mat> view(const Matrix& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols()};
}

inline Eigen::Map<const RowVec> view(const std::vector<double>& values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}

inline Matrix to_matrix(const MatView& values) {
  Matrix matrix(values.rows(), values.cols());
  Eigen::Map<Mat>(matrix.data(), values.rows(), values.cols()) = values;
  return matrix;
}

inline std::vector<double> to_vector(const RowVec& values) {
  return {values.data(), values.data() + values.size()};
}

template <class T = double>
Dense<T> gather(Samples samples, const std::vector<Index>& rows) {
  Dense<T> out(rows.size(), samples.cols());
  for (Index i = 0; i < out.rows(); ++i) samples.copy_row(rows[i], out.row(i).data());
  return out;
}

inline Mat symmetrised(const Mat& square) { return (square + square.transpose()) / 2; }

}  // namespace pvcore
