// Values to little-endian bytes and back. A struct is stored as its overload of `fields` says, so
// one list serves both directions:
//
//   archive(a, b);                 these values, in this order, for ever
//   archive.required("ABCD", c);   a section: a tag, a length, and the values
//   archive.optional("efgh", d);   a section that may be absent, which leaves d as it is
//
// The format grows by optional sections. As in PNG, a reader skips one that it does not know,
// unless its tag starts with a capital: use that for anything that changes a score or a decision.
// Sections run to the end of the block around them, so a struct that has any comes last in its
// section, or gets a `block` of its own.
#pragma once

#include <limits>
#include <type_traits>

#include "base/checks.hpp"
#include "gallery/store_parts.hpp"
#include "pvcore/io.hpp"

namespace pvcore {

static_assert(std::numeric_limits<double>::is_iec559 && std::numeric_limits<float>::is_iec559);

/// Version 3 changed only galleries, so other files are written in version 2.
constexpr std::uint32_t kFormatVersion = 3;
constexpr std::size_t kTagSize = 4;
using Tag = const char (&)[kTagSize + 1];

class Writer {
 public:
  template <class T>
  using Field = const T;

  /// Without a sink it only counts the bytes.
  explicit Writer(Sink sink = {}) : sink_(std::move(sink)) {}

  template <class... T>
  void operator()(const T&... values) {
    (write(values), ...);
  }

  /// A length, then what `body` writes. It is also called to measure that.
  void block(const std::function<void(Writer&)>& body);
  /// A tag, then a block.
  void section(Tag tag, const std::function<void(Writer&)>& body);

  template <class... T>
  void required(Tag tag, const T&... values) {
    section(tag, [&](Writer& body) { body(values...); });
  }
  template <class... T>
  void optional(Tag tag, const T&... values) {
    required(tag, values...);
  }
  /// An empty value has no section.
  template <class T>
  void optional(Tag tag, const std::optional<T>& value) {
    if (value) required(tag, *value);
  }
  /// An empty section, if it is set.
  void flag(Tag tag, bool is_set) {
    if (is_set) section(tag, [](Writer&) {});
  }

  template <class T>
  void numbers(const T* values, std::size_t count) {
    put(reinterpret_cast<const char*>(values), count * sizeof(T), sizeof(T));
  }

  std::uint64_t size() const { return size_; }
  /// Hands the sink what it has not had yet.
  void flush();

 private:
  void put(const char* bytes, std::size_t size, std::size_t width);

  template <class T>
  void write([[maybe_unused]] const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      numbers(&value, 1);
    } else if constexpr (std::is_enum_v<T>) {
      write(static_cast<std::uint8_t>(value));
    } else if constexpr (!std::is_empty_v<T>) {
      fields(*this, value);
    }
  }
  void write(const std::string& text) { write(std::string_view(text)); }
  void write(const std::string_view& text) {
    write(length(text));
    numbers(text.data(), text.size());
  }
  void write(const Matrix& matrix) {
    (*this)(matrix.rows(), matrix.cols());
    numbers(matrix.data(), static_cast<std::size_t>(matrix.rows() * matrix.cols()));
  }
  void write(const Bulk& bytes);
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

  Sink sink_;
  std::string buffer_;
  std::uint64_t size_ = 0;
  int depth_ = 0;
};

/// Allocates only for values whose bytes are present.
class Reader {
 public:
  template <class T>
  using Field = T;

  /// Only with the `owner` of the bytes can it read a Bulk.
  explicit Reader(std::string_view bytes, std::uint32_t version = kFormatVersion,
                  std::shared_ptr<char> owner = {})
      : bytes_(bytes), version_(version), owner_(std::move(owner)) {}

  /// Of the file. Version 1 has no sections, so every optional one is absent.
  std::uint32_t version() const { return version_; }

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

  /// Each gives a reader of the contents, which the caller must finish.
  Reader block();
  Reader section(Tag tag);
  std::optional<Reader> find_section(Tag tag);

  template <class... T>
  void required(Tag tag, T&... values) {
    section(tag).read_whole(values...);
  }
  template <class... T>
  void optional(Tag tag, T&... values) {
    if (auto body = find_section(tag)) body->read_whole(values...);
  }
  template <class T>
  void optional(Tag tag, std::optional<T>& value) {
    if (auto body = find_section(tag)) body->read_whole(value.emplace());
  }
  void flag(Tag tag, bool& is_set) {
    std::optional<Reader> body = find_section(tag);
    if (body) body->finish();
    is_set = body.has_value();
  }

  /// Throws unless all that is left is sections that may be skipped.
  void finish();

 private:
  template <class... T>
  void read_whole(T&... values) {
    (*this)(values...);
    finish();
  }

  Reader nested(std::string_view contents) const;
  void list_sections();
  std::string_view take(std::uint64_t size);
  /// A number of items that take at least `item_size` bytes each.
  std::size_t count(std::size_t item_size);
  /// A byte that picks one of `n_choices`.
  std::size_t choice(std::size_t n_choices);

  template <class T>
  void numbers(T* values, std::size_t n) {
    if (n > 0) load_numbers(take(n * sizeof(T)).data(), values, n);
  }

  template <class T>
  void read([[maybe_unused]] T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      numbers(&value, 1);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(choice(static_cast<std::size_t>(last_choice(value)) + 1));
    } else if constexpr (!std::is_empty_v<T>) {
      fields(*this, value);
    }
  }
  void read(std::string& text) { text = next<std::string_view>(); }
  void read(Matrix& matrix);
  /// These refer to the bytes being read.
  void read(std::string_view& text) { text = take(count(1)); }
  void read(RowSource& matrix);
  void read(Bulk& bytes);
  void read(std::vector<std::string_view>& texts) {
    texts.resize(count(sizeof(Index)));
    for (std::string_view& text : texts) read(text);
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
    if (choice(2)) read(value.emplace());
  }
  template <class... T>
  void read(std::variant<T...>& value) {
    const std::size_t chosen = choice(sizeof...(T));
    std::size_t index = 0;
    ((index++ == chosen ? read(value.template emplace<T>()) : void()), ...);
  }

  std::string_view bytes_;
  std::uint32_t version_;
  std::shared_ptr<char> owner_;
  int depth_ = 0;
  std::map<std::string_view, std::string_view> unread_;  // sections, by tag
};

/// T for a Reader, const T for a Writer.
template <class Archive, class T>
using Field = typename Archive::template Field<T>;

}  // namespace pvcore
