#include "io/archive.hpp"

namespace pvcore {
namespace {

/// A multiple of every number's width, and small enough to stay in the cache for the checksum.
constexpr std::size_t kBufferSize = 1 << 18;
/// Of blocks within blocks. A model may hold models, and reading them must not overflow the stack.
constexpr int kMaxDepth = 64;

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return is_capital(c) || (c >= 'a' && c <= 'z'); }
bool is_tag(std::string_view tag) {
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  return is_letter(tag[0]) && std::all_of(tag.begin(), tag.end(), printable);
}

}  // namespace

void Writer::block(const std::function<void(Writer&)>& body) {
  require(++depth_ <= kMaxDepth, "the model's parts nest too deeply to be saved");
  Writer counter;
  if (sink_) body(counter);
  write(counter.size());
  body(*this);
  --depth_;
}

void Writer::section(Tag tag, const std::function<void(Writer&)>& body) {
  numbers(tag, kTagSize);
  block(body);
}

void Writer::flush() {
  sink_(buffer_);
  buffer_.clear();
}

void Writer::put(const char* bytes, std::size_t size, std::size_t width) {
  size_ += size;
  if (!sink_) return;
  for (std::size_t at = 0; at < size; at += kBufferSize) {
    const std::size_t part = std::min(kBufferSize, size - at);
    buffer_.append(bytes + at, part);
    convert_byte_order(&buffer_[buffer_.size() - part], part, width);
    if (buffer_.size() >= kBufferSize) flush();
  }
}

// The padding has one length wherever it falls, so that counting need not know the offset.
void Writer::write(const Bulk& bytes) {
  constexpr char kZeros[kCacheLine] = {};
  write(bytes.size);
  const auto before = static_cast<std::uint8_t>(kCacheLine - 1 - size_ % kCacheLine);
  write(before);
  numbers(kZeros, before);
  if (!sink_) size_ += bytes.size;
  if (sink_ && bytes.size > 0) {
    bytes.write([&](std::string_view piece) { numbers(piece.data(), piece.size()); });
  }
  numbers(kZeros, kCacheLine - 1 - before);
}

Reader Reader::block() { return nested(take(next<std::uint64_t>())); }

std::optional<Reader> Reader::find_section(Tag tag) {
  list_sections();
  const auto found = unread_.extract(tag);
  if (!found) return {};
  return nested(found.mapped());
}

Reader Reader::section(Tag tag) {
  std::optional<Reader> found = find_section(tag);
  require(found.has_value(), "the section ", tag, " is missing");
  return std::move(*found);
}

void Reader::finish() {
  list_sections();
  require(bytes_.empty(), bytes_.size(), " bytes follow the last value");
  for (const auto& [tag, body] : unread_) {
    require<FormatError>(!is_capital(tag[0]), "the file depends on its section ", tag,
                         ", which this release does not know: upgrade pvcore");
  }
}

Reader Reader::nested(std::string_view contents) const {
  require(depth_ < kMaxDepth, "its sections nest more than ", kMaxDepth, " deep");
  Reader reader(contents, version_, owner_);
  reader.depth_ = depth_ + 1;
  return reader;
}

void Reader::list_sections() {
  while (version_ > 1 && !bytes_.empty()) {
    const std::string_view tag = take(kTagSize);
    require(is_tag(tag), "a section has no valid tag");
    const std::string_view body = take(next<std::uint64_t>());
    require(unread_.emplace(tag, body).second, "the section ", tag, " occurs twice");
  }
}

std::string_view Reader::take(std::uint64_t size) {
  require(size <= bytes_.size(), "the data end within a value");
  const std::string_view taken = bytes_.substr(0, static_cast<std::size_t>(size));
  bytes_.remove_prefix(taken.size());
  return taken;
}

std::size_t Reader::count(std::size_t item_size) {
  const auto n = next<std::uint64_t>();
  require(n <= bytes_.size() / item_size, "a count of ", n, " exceeds the data that follow");
  return static_cast<std::size_t>(n);
}

std::size_t Reader::choice(std::size_t n_choices) {
  const std::size_t value = next<std::uint8_t>();
  require(value < n_choices, "unknown choice ", value);
  return value;
}

void Reader::read(RowSource& matrix) {
  const auto rows = next<Index>(), cols = next<Index>();
  const Index available = static_cast<Index>(bytes_.size() / sizeof(double));
  require(rows >= 0 && cols >= 0 && (cols == 0 || rows <= available / cols), "a matrix of shape (",
          rows, ", ", cols, ") exceeds the data that follow");
  const std::string_view values = take(rows * cols * sizeof(double));
  matrix = {rows, cols, [values, cols](Index row, double* out) {
              Reader(values.substr(row * cols * sizeof(double))).numbers(out, cols);
            }};
}

void Reader::read(Bulk& bytes) {
  read(bytes.size);
  const std::size_t before = choice(kCacheLine);
  take(before);
  bytes.read = part_of(owner_, take(bytes.size).data() - owner_.get());
  take(kCacheLine - 1 - before);
}

void Reader::read(Matrix& matrix) {
  const auto source = next<RowSource>();
  matrix = Matrix(source.rows, source.cols);
  if (source.cols == 0) return;  // Then no bytes bound the number of rows.
  for (Index i = 0; i < source.rows; ++i) source.copy_row(i, &matrix(i, 0));
}

}  // namespace pvcore
