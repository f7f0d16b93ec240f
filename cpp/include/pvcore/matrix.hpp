// Plain arrays. No Eigen object crosses the interface, so callers may compile with any flags.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace pvcore {

/// The type of every count and row number.
using Index = std::int64_t;

/// A view of consecutive values that someone else owns.
template <class T>
class Span {
 public:
  Span() = default;
  Span(T* data, Index size) : data_(data), size_(size) {}
  template <class Container, class = typename Container::value_type>
  Span(Container& values) : Span(values.data(), static_cast<Index>(values.size())) {}
  template <class Container, class = typename Container::value_type>
  Span(const Container& values) : Span(values.data(), static_cast<Index>(values.size())) {}

  T* data() const { return data_; }
  Index size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](Index i) const { return data_[i]; }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
};

/// A row-major matrix that owns its values.
class Matrix {
 public:
  Matrix() = default;
  /// Filled with zeros.
  Matrix(Index rows, Index cols);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  double* data() { return values_.data(); }
  const double* data() const { return values_.data(); }
  double& operator()(Index row, Index col) { return data()[row * cols_ + col]; }
  double operator()(Index row, Index col) const { return data()[row * cols_ + col]; }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<double> values_;
};

/// A view of feature vectors, one after another, in float or double.
class Samples {
 public:
  Samples() = default;
  Samples(const double* data, Index rows, Index cols) : doubles_(data), rows_(rows), cols_(cols) {}
  Samples(const float* data, Index rows, Index cols) : floats_(data), rows_(rows), cols_(cols) {}
  Samples(const Matrix& matrix) : Samples(matrix.data(), matrix.rows(), matrix.cols()) {}
  /// One sample.
  template <class T>
  Samples(const std::vector<T>& sample)
      : Samples(sample.data(), 1, static_cast<Index>(sample.size())) {}
  /// A plain Eigen matrix, with a sample in each row.
  template <class Dense, int = Dense::Options>
  Samples(const Dense& matrix) : Samples(matrix.data(), matrix.rows(), matrix.cols()) {
    static_assert(Dense::IsRowMajor, "samples must be stored row by row: use Eigen::RowMajor");
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  /// The values, if they have that type; otherwise null.
  const double* doubles() const { return doubles_; }
  const float* floats() const { return floats_; }

  /// A view of `count` samples, from the row `first`.
  Samples middle_rows(Index first, Index count) const {
    return floats_ ? Samples(floats_ + first * cols_, count, cols_)
                   : Samples(doubles_ + first * cols_, count, cols_);
  }
  /// A view of one sample.
  Samples row(Index i) const { return middle_rows(i, 1); }

  template <class T>
  void copy_row(Index i, T* out) const {
    const auto convert = [](auto value) { return static_cast<T>(value); };
    if (floats_) {
      std::transform(floats_ + i * cols_, floats_ + (i + 1) * cols_, out, convert);
    } else {
      std::transform(doubles_ + i * cols_, doubles_ + (i + 1) * cols_, out, convert);
    }
  }

 private:
  const double* doubles_ = nullptr;
  const float* floats_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
};

/// Two rows of a table of samples.
struct IndexPair {
  Index first;
  Index second;
};

/// Pairs of samples, by row number.
struct Pairs {
  Samples samples;
  Span<const IndexPair> index;
};

}  // namespace pvcore
