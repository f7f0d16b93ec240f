// A gallery as it is held in memory.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "base/checks.hpp"
#include "gallery/excerpt.hpp"
#include "gallery/gallery_mutex.hpp"
#include "gallery/origin.hpp"
#include "gallery/own_shift.hpp"
#include "gallery/probes.hpp"
#include "gallery/roster.hpp"
#include "model/vouching.hpp"

namespace pvcore {

/// Of strangers, for `identify` and a calibration on strangers alone, where the user names none.
constexpr double kDefaultRate = 0.01;

struct NeighbourLists;

struct GalleryState {
  GalleryState(Model source, Pooling pooling, std::map<std::string, std::string> text,
               LabelType type)
      : model(std::move(source)),
        encoder(model),
        roster(encoder, pooling),
        label_type(type),
        notes(std::move(text)) {}

  std::shared_lock<GalleryMutex> read() const { return std::shared_lock(mutex_); }
  /// Its holder must not poll, and must do all that can throw before it changes anything.
  std::unique_lock<GalleryMutex> write() { return std::unique_lock(mutex_); }

  /// Each is valid while the gallery is locked.
  const Calibration* calibration() const {
    return decision ? &decision->calibration : model.calibration ? &*model.calibration : nullptr;
  }
  Census census() const {
    return whole.value_or(
        Census{roster.samples().size(), length(roster.people()), roster.n_pooled(), this});
  }
  Voucher query_voucher() const { return probes ? Voucher(model, probes->usual) : Voucher(model); }
  Voucher enrolment_voucher() const {
    return probes && probes->enrols_their_kind ? query_voucher() : Voucher(model);
  }

  const Model model;
  const Encoder encoder;
  Roster roster;
  LabelType label_type;
  Index next_id = 0;
  std::optional<Decision> decision;
  std::optional<ProbeFindings> probes;  ///< With `decision`, unless an earlier release made that.
  OwnShift own_shift;
  std::optional<Census> whole;  ///< If this is an excerpt of a larger gallery.
  std::map<std::string, std::string> notes;
  mutable Origin origin;
  /// What re-ranking last found among the samples. Readers replace it atomically.
  mutable std::shared_ptr<const NeighbourLists> neighbours;

 private:
  mutable GalleryMutex mutex_;
};

}  // namespace pvcore
