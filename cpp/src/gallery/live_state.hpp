// A gallery as it is held in memory.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "gallery/roster.hpp"

namespace pvcore {

struct GalleryState {
  GalleryState(Model source, Pooling pooling, std::map<std::string, std::string> text)
      : model(std::move(source)),
        encoder(model),
        roster(encoder, pooling),
        notes(std::move(text)) {}

  std::shared_lock<std::shared_mutex> read() const {
    const std::lock_guard<std::mutex> turn(turnstile_);
    return std::shared_lock(mutex_);
  }
  std::unique_lock<std::shared_mutex> write() {
    const std::lock_guard<std::mutex> turn(turnstile_);
    return std::unique_lock(mutex_);
  }

  const Model model;
  const Encoder encoder;
  Roster roster;
  Index next_id = 0;
  std::optional<Decision> decision;
  std::map<std::string, std::string> notes;

 private:
  mutable std::shared_mutex mutex_;
  // A waiting change holds it, so that overlapping searches cannot keep it out for ever.
  mutable std::mutex turnstile_;
};

}  // namespace pvcore
