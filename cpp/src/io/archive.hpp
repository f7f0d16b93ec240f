// Values to little-endian bytes and back. A struct is stored as the members that its overload of
// `fields` lists, so one list serves both directions.
#pragma once

#include <cstring>
#include <limits>
#include <type_traits>

#include "base/checks.hpp"
#include "pvcore/io.hpp"

namespace pvcore {

static_assert(std::numeric_limits<double>::is_iec559 && std::numeric_limits<float>::is_iec559);

/// Between the host's byte order and the file's, for numbers of `width` bytes.
inline void convert_byte_order(char* bytes, std::size_t size, std::size_t width) {
  const std::uint16_t one = 1;
  if (*reinterpret_cast<const char*>(&one) == 1) return;
  for (std::size_t at = 0; at < size; at += width) std::reverse(bytes + at, bytes + at + width);
}

class Writer {
 public:
  template <class T>
  using Field = const T;

  template <class... T>
  void operator()(const T&... values) {
    (write(values), ...);
  }

  template <class T>
  void numbers(const T* values, std::size_t count) {
    if (count == 0) return;
    const std::size_t size = count * sizeof(T);
    bytes_.append(reinterpret_cast<const char*>(values), size);
    convert_byte_order(&bytes_[bytes_.size() - size], size, sizeof(T));
  }

  std::string& bytes() { return bytes_; }

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      numbers(&value, 1);
    } else if constexpr (std::is_enum_v<T>) {
      write(static_cast<std::uint8_t>(value));
    } else {
      fields(*this, value);
    }
  }
  void write(const std::string& text) {
    write(length(text));
    numbers(text.data(), text.size());
  }
  void write(const Matrix& matrix) {
    (*this)(matrix.rows(), matrix.cols());
    numbers(matrix.data(), static_cast<std::size_t>(matrix.rows() * matrix.cols()));
  }
  template <class T>
  void write(const std::vector<T>& values) {
    write(length(values));
    if constexpr (std::is_arithmetic_v<T>) {
      numbers(values.data(), values.size());
    } else {
      for (const T& value : values) write(value);
    }
  }
  template <class Key, class Value>
  void write(const std::map<Key, Value>& entries) {
    write(length(entries));
    for (const auto& [key, value] : entries) (*this)(key, value);
  }
  template <class T>
  void write(const std::optional<T>& value) {
    write(static_cast<std::uint8_t>(value.has_value()));
    if (value) write(*value);
  }
  template <class... T>
  void write(const std::variant<T...>& choice) {
    write(static_cast<std::uint8_t>(choice.index()));
    std::visit([this](const auto& value) { this->write(value); }, choice);
  }

  std::string bytes_;
};

/// Allocates only for values whose bytes are present.
class Reader {
 public:
  template <class T>
  using Field = T;

  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (read(values), ...);
  }

  template <class T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  /// A number of items that take at least `item_size` bytes each.
  std::size_t count(std::size_t item_size) {
    const auto n = next<std::uint64_t>();
    require(n <= bytes_.size() / item_size, "a count of ", n, " exceeds the data that follow");
    return static_cast<std::size_t>(n);
  }

  template <class T>
  void numbers(T* values, std::size_t n) {
    require(n <= bytes_.size() / sizeof(T), "the data end within a value");
    if (n == 0) return;
    std::memcpy(values, bytes_.data(), n * sizeof(T));
    convert_byte_order(reinterpret_cast<char*>(values), n * sizeof(T), sizeof(T));
    bytes_.remove_prefix(n * sizeof(T));
  }

  void finish() const { require(bytes_.empty(), bytes_.size(), " bytes follow the last value"); }

 private:
  std::size_t tag(std::size_t n_choices) {
    const std::size_t value = next<std::uint8_t>();
    require(value < n_choices, "unknown tag ", value);
    return value;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      numbers(&value, 1);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(tag(static_cast<std::size_t>(last_choice(value)) + 1));
    } else {
      fields(*this, value);
    }
  }
  void read(std::string& text) {
    text.resize(count(1));
    numbers(text.data(), text.size());
  }
  void read(Matrix& matrix) {
    const auto rows = next<Index>(), cols = next<Index>();
    const Index available = static_cast<Index>(bytes_.size() / sizeof(double));
    require(rows >= 0 && cols >= 0 && (cols == 0 || rows <= available / cols),
            "a matrix of shape (", rows, ", ", cols, ") exceeds the data that follow");
    matrix = Matrix(rows, cols);
    numbers(matrix.data(), static_cast<std::size_t>(rows * cols));
  }
  template <class T>
  void read(std::vector<T>& values) {
    if constexpr (std::is_arithmetic_v<T>) {
      values.resize(count(sizeof(T)));
      numbers(values.data(), values.size());
    } else {
      for (std::size_t n = count(1); n > 0; --n) read(values.emplace_back());
    }
  }
  template <class Key, class Value>
  void read(std::map<Key, Value>& entries) {
    for (std::size_t n = count(1); n > 0; --n) {
      const auto key = next<Key>();
      require(entries.empty() || entries.rbegin()->first < key, "the keys of a map do not ascend");
      read(entries[key]);
    }
  }
  template <class T>
  void read(std::optional<T>& value) {
    if (tag(2)) read(value.emplace());
  }
  template <class... T>
  void read(std::variant<T...>& choice) {
    const std::size_t chosen = tag(sizeof...(T));
    std::size_t index = 0;
    ((index++ == chosen ? read(choice.template emplace<T>()) : void()), ...);
  }

  std::string_view bytes_;
};

/// T for a Reader, const T for a Writer.
template <class Archive, class T>
using Field = typename Archive::template Field<T>;

}  // namespace pvcore
