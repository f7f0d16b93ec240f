#include "gallery/origin.hpp"

#include "gallery/live_state.hpp"

namespace pvcore {

Origin& origin_of(const Gallery& gallery) { return gallery.state().origin; }

Origin::Stamps Origin::stamps() const {
  const auto lock = brief_lock();
  return stamps_;
}

void Origin::record(Stamps latest) {
  const auto lock = brief_lock();
  for (const auto& entry : latest) stamps_.erase(entry.first);
  stamps_.merge(latest);
}

}  // namespace pvcore
