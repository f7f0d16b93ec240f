// The files that a gallery was loaded from or saved to.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace pvcore {

class Gallery;

/// What each of those files held at the time, so that a save can tell whether it has changed since.
/// A file is known by a hash of its path, and its contents by their stamp (io/envelope.hpp).
class Origin {
 public:
  using Stamps = std::map<std::uint64_t, std::uint64_t>;

  Stamps stamps() const;
  /// It allocates nothing, so it cannot fail once a file has been replaced.
  void record(Stamps latest);

 private:
  Stamps stamps_;
};

Origin& origin_of(const Gallery& gallery);

}  // namespace pvcore
